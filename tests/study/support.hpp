#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <sstream>

#include <nlohmann/json.hpp>

#include "support/console.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {

using Json = nlohmann::json;

/// A temporary folder with the plain scenario in it. By default the job meets a failure about every half
/// hour.
class StudyFolder : public Scratch {
 public:
  explicit StudyFolder(const std::string& more_yaml = "failures: {node_mtbf: 2h, repair: 5min}\n")
      : file_(write("plain.yaml", plain_yaml + more_yaml)) {}

  /// Returns a command line that writes into the subfolder `out`, or writes no files if `out` is empty.
  Sets words(const std::string& command, const std::string& out, const Sets& more) const {
    return Sets{command, file_} + (out.empty() ? Sets{"--no-files"} : Sets{"--out", *this / out}) + more;
  }
  Reply call(const std::string& command, const std::string& out, const Sets& more) const {
    return elsim(words(command, out, more));
  }
  Json json(const std::string& command, const Sets& more) const {
    const Reply reply = call(command, "", more + Sets{"--json"});
    INFO(reply.err);
    REQUIRE(reply.status == 0);
    return Json::parse(reply.out);
  }
  std::string read(const std::string& name) const { return read_file(*this / name); }

  /// Returns the contents of every file under the subfolder, keyed by relative path.
  std::map<std::string, std::string> files(const std::string& out) const {
    std::map<std::string, std::string> all;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(*this / out)) {
      if (entry.is_regular_file())
        all[entry.path().lexically_relative(*this / out)] = read_file(entry.path());
    }
    return all;
  }

 private:
  std::string file_;
};

inline std::vector<std::string> split_at(const std::string& text, char separator) {
  std::vector<std::string> pieces;
  std::istringstream stream(text);
  for (std::string piece; std::getline(stream, piece, separator);) pieces.push_back(piece);
  return pieces;
}

/// Returns one column's values from the rows of one policy. The table must have no quoted cells.
inline std::vector<double> csv_column(const std::string& csv, const std::string& name,
                                      const std::string& policy) {
  const std::vector<std::string> lines = split_at(csv, '\n');
  const std::vector<std::string> header = split_at(lines.at(0), ',');
  const auto place = [&](const std::string& column) {
    return std::ranges::find(header, column) - header.begin();
  };
  std::vector<double> values;
  for (const std::string& line : lines) {
    const std::vector<std::string> cells = split_at(line, ',');
    if (cells.at(place("policy")) == policy) values.push_back(std::stod(cells.at(place(name))));
  }
  return values;
}

/// Checks that the command exited with 2, printed nothing on stdout and printed the message on stderr.
inline void check_refused(const Reply& reply, const std::string& message) {
  CHECK_THAT(reply.err, ContainsSubstring(message));
  CHECK(reply.status == 2);
  CHECK(reply.out.empty());
}

/// With this much GPU memory the model needs all four nodes, and `double` does not fit.
inline const Sets tight_memory{"--set", "cluster.gpu.memory=20.5GB"};
inline const Sets three_policies{"--set",
                                 "policies=[{like: checkpoint, checkpoint: 10min}, vanilla, double]"};

}  // namespace elsim::test
