#pragma once

#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "analysis/output/plot.hpp"
#include "analysis/study/point.hpp"
#include "cli/console.hpp"
#include "sim/scenario/scenario.hpp"

namespace elsim::cli {

struct Command;

/// The declaration of a command-line option.
struct Flag {
  const char* name;
  const char* value;  // placeholder for the value in the help, or null if the flag takes none
  const char* help;
  const char* key = nullptr;  // the scenario key that the flag sets, if it is short for `--set`
  bool repeats = false;
};

/// Returns a copy of the flag that may be given several times.
constexpr Flag repeatable(Flag flag) {
  flag.repeats = true;
  return flag;
}

inline constexpr Flag set_flag = repeatable(
    {"set", "KEY=VALUE", "change a key of the scenario, such as cluster.spares=1; may be repeated"});
inline constexpr Flag policy_flag{"policy", "NAME",
                                  "with the sends and memory of this policy (default: no protection)"};
inline constexpr Flag jobs_flag{"jobs", "N", "use at most N worker processes (default: one for each core)"};
inline constexpr Flag out_flag{"out", "DIR", "write the results there (default: results/<name>)"};
inline constexpr Flag no_files_flag{"no-files", nullptr, "write no results folder"};
inline constexpr Flag fresh_flag{"fresh", nullptr,
                                 "discard the runs that the folder holds, instead of going on from them"};
inline constexpr Flag plot_format_flag{"plot-format", "FORMAT",
                                       "svg, or png or pdf beside it (default: svg)"};

/// A command's parsed arguments: its files, its own flags, and the flags that it shares with other commands.
class Arguments {
 public:
  /// Parses the words after the command's name. With `--help`, it prints the help and returns nothing.
  static std::optional<Arguments> parse(const Command& command, const std::vector<std::string>& words,
                                        const Console& console);

  bool has(const std::string& flag) const { return flags_.contains(flag); }
  std::optional<std::string> value(const std::string& flag) const;
  /// Returns all values of a repeatable flag, in the order given.
  std::vector<std::string> values(const std::string& flag) const;
  /// Returns the flags and their values in the order given.
  const std::vector<std::pair<std::string, std::string>>& in_order() const { return in_order_; }
  /// Returns the file that `--timeline` names, after checking that it can be written.
  std::optional<std::string> timeline_file() const;
  /// Returns the flag's value in a form that can be parsed and checked like a key of the scenario.
  scenario::Value typed(const std::string& flag) const;
  std::optional<std::string> file() const;
  const std::vector<std::string>& files() const { return files_; }
  const std::vector<scenario::Override>& overrides() const { return overrides_; }
  /// Reads the scenario file, and prints a warning for each assumption that was made.
  scenario::Scenario scenario(const Console& console) const;
  /// Returns the policy that `--policy` names, or null if the flag is not given.
  const policy::PolicySpec* policy_in(const scenario::Scenario& scenario) const;
  /// Returns one of the scenario files and the overrides, for a command that reads many variants.
  study::ScenarioSource source(std::size_t index = 0) const;
  output::PlotFormat plot_format() const { return plot_format_; }
  std::optional<int> jobs() const { return jobs_; }
  /// Creates and returns the results folder, or returns nothing with `--no-files`.
  std::optional<std::filesystem::path> results_folder(const std::string& name) const;
  std::optional<std::filesystem::path> results_folder_or(const std::filesystem::path& usual) const;
  /// Writes a result document and its plots into the folder, and says so.
  void write_results(const Console& console, const std::filesystem::path& folder, const std::string& name,
                     const std::string& document, const std::vector<output::Plot>& plots) const;

 private:
  const Command* command_ = nullptr;
  const Console* console_ = nullptr;
  std::vector<std::string> files_;
  std::map<std::string, std::vector<std::string>> flags_;
  std::vector<std::pair<std::string, std::string>> in_order_;
  output::PlotFormat plot_format_ = output::PlotFormat::svg;
  std::optional<int> jobs_;
  std::vector<scenario::Override> overrides_;
};

/// The declaration of a subcommand: its help, its flags and the function that runs it.
struct Command {
  const char* name;
  const char* operand;  // placeholder for its file argument, if any; "DIR..." allows several
  const char* summary;
  const char* example;
  std::vector<Flag>
      flags;  // its own; `operand` and `files` imply the shared ones, such as `--set` and `--out`
  void (*run)(const Arguments&, const Console&);
  std::vector<std::string> files;  // files that it may write into a results folder, besides plots
};

}  // namespace elsim::cli
