#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace elsim::test {

/// The exit status, stdout and stderr of a command.
struct Reply {
  int status = 0;
  std::string out;
  std::string err;
};

/// Runs the command line in this process.
Reply elsim(const std::vector<std::string>& arguments);

std::string read_file(const std::filesystem::path& file);
/// Returns the full path of a file in the source tree.
std::string source_file(const std::string& name);

/// A temporary folder, which is removed with its contents on destruction.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string operator/(const std::string& name) const { return path_ / name; }
  /// Writes a file in the folder and returns its path.
  std::string write(const std::string& name, const std::string& text) const;

 private:
  std::filesystem::path path_;
};

}  // namespace elsim::test
