#pragma once

#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "analysis/output/plot.hpp"
#include "analysis/study/point.hpp"
#include "sim/scenario/scenario.hpp"

namespace elsim::cli {

struct Command;

/// Results go to `out`; progress and warnings go to `err`.
struct Console {
  std::ostream& out;
  std::ostream& err;

  void warn(const std::optional<std::string>& warning) const {
    if (warning) err << "elsim: warning: " << *warning << '\n';
  }
};

struct Flag {
  const char* name;
  const char* value;  // what its value stands for, or null if it takes none
  const char* help;
  const char* key = nullptr;  // the scenario key that it sets, if it is short for `--set`
  bool repeats = false;
};

/// The same flag, which may now be given several times.
constexpr Flag repeatable(Flag flag) {
  flag.repeats = true;
  return flag;
}

inline constexpr Flag set_flag = repeatable(
    {"set", "KEY=VALUE", "change a key of the scenario, such as cluster.spares=1; may be repeated"});
inline constexpr Flag jobs_flag{"jobs", "N", "use at most N worker processes (default: one for each core)"};
inline constexpr Flag out_flag{"out", "DIR", "write the results there (default: results/<name>)"};
inline constexpr Flag no_files_flag{"no-files", nullptr, "write no results folder"};
inline constexpr Flag plot_format_flag{"plot-format", "FORMAT",
                                       "svg, or png or pdf beside it (default: svg)"};

/// A command's arguments: its file, its own flags, and `--json`, which all commands take.
class Arguments {
 public:
  /// Prints the help instead and returns nothing, if that was asked for.
  static std::optional<Arguments> parse(const Command& command, const std::vector<std::string>& words,
                                        std::ostream& out);

  bool has(const std::string& flag) const { return flags_.contains(flag); }
  std::optional<std::string> value(const std::string& flag) const;
  /// Of a repeatable flag, in the order given.
  std::vector<std::string> values(const std::string& flag) const;
  /// The flag's value, to be read and checked like a key of the scenario.
  scenario::Value typed(const std::string& flag) const;
  std::optional<std::string> file() const;
  const std::vector<std::string>& files() const { return files_; }
  /// Reads the file, and warns of what had to be assumed.
  scenario::Scenario scenario(const Console& console) const;
  /// Reads it with more changes, made after those of the command line, and warns of nothing.
  scenario::Scenario scenario(const std::vector<scenario::Override>& changes) const;
  /// The file and the changes, for a command that reads many variants.
  study::ScenarioSource source() const;
  output::PlotFormat plot_format() const { return plot_format_; }
  std::optional<int> jobs() const { return jobs_; }
  /// The folder for the results, ready to be written; nothing with `--no-files`.
  std::optional<std::filesystem::path> results_folder(const std::string& name) const;
  std::optional<std::filesystem::path> results_folder_or(const std::filesystem::path& usual) const;

 private:
  const Command* command_ = nullptr;
  std::vector<std::string> files_;
  std::map<std::string, std::vector<std::string>> flags_;
  output::PlotFormat plot_format_ = output::PlotFormat::svg;
  std::optional<int> jobs_;
  std::vector<scenario::Override> overrides_;
};

struct Command {
  const char* name;
  const char* operand;  // the file that it takes, if any; "DIR..." takes several
  const char* summary;
  const char* example;
  std::vector<Flag> flags;
  void (*run)(const Arguments&, const Console&);
  std::vector<std::string> files;  // that it may write into a results folder, besides plots
};

}  // namespace elsim::cli
