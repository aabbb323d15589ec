#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <ostream>
#include <string>

namespace elsim::cli {

/// What a command is connected to. Results go to `out`; progress and warnings go to `err`.
struct Console {
  std::ostream& out;
  std::ostream& err;
  /// If it is set, it is told the finished and the total runs, in place of the progress bar.
  std::function<void(std::size_t done, std::size_t all)> progress;
  /// The texts of scenarios that are in no file, by the names that stand for them among the arguments.
  std::map<std::string, std::string> scenarios;

  void warn(const std::optional<std::string>& warning) const {
    if (warning) err << "elsim: warning: " << *warning << '\n';
  }
  /// Writes a trace for Perfetto, and says so.
  void write_trace(const std::string& file, const std::string& trace) const;
  /// Says that these files and the plots have been written to the folder.
  void wrote(const std::string& files, const std::filesystem::path& folder) const {
    err << "Wrote " << files << " and plots/ to " << folder.string() << '\n';
  }
};

}  // namespace elsim::cli
