#pragma once

#include <optional>

#include "analysis/run/run_report.hpp"
#include "analysis/study/tolerance.hpp"
#include "cli/command.hpp"
#include "cli/progress_bar.hpp"

namespace elsim::cli {

inline constexpr Flag runs_flag{"runs", "N", "simulate N failure histories and report means", "runs"};
inline constexpr Flag seed_flag{"seed", "K", "seed of the random failures", "seed"};
inline constexpr Flag tolerance_flag{"tolerance", "T",
                                     "add runs until goodput is known to within T, such as 0.1% or 0.001"};
inline constexpr Flag max_runs_flag{"max-runs", "N", "but to no more than N (default: 10000)"};
inline constexpr Flag exact_flag{"exact", nullptr, "simulate every step instead of jumping over repeats"};

study::Tolerance read_tolerance(const Arguments& arguments);
inline Fidelity read_fidelity(const Arguments& arguments) {
  return arguments.has(exact_flag.name) ? Fidelity::exact : Fidelity::jump;
}

/// Identifies a study of one point, whose results may be replaced by those of another such study.
inline study::StudyId replaceable_study(const std::string& work, const study::Point& point) {
  study::StudyId study_id{.work = work, .replaceable = true};
  for (const study::Case& each : point.cases) study_id.cases.insert(each.key);
  return study_id;
}

/// Owns the results folder, the journal, the workers and the progress bar of a command that makes many runs.
class StudySession {
 public:
  StudySession(const Arguments& arguments, const Console& console, study::ScenarioSource source,
               const std::filesystem::path& usual_folder, const study::StudyId& study_id);

  study::Runner& runner() { return runner_; }
  const study::Records& records() const { return journal_.records(); }

  /// Ends the workers, prints the warnings and the result, and marks the journal as finished. Returns where
  /// to write the result files, or nothing with `--no-files`.
  std::optional<run::ReportTarget> conclude(const std::string& result,
                                            const std::vector<std::string>& warnings,
                                            const std::string& outline = "");

 private:
  const Console* console_;

  output::PlotFormat format_;
  std::optional<std::filesystem::path> folder_;
  study::ScenarioSource source_;
  study::Journal journal_;
  ProgressBar bar_;
  study::Runner runner_;
};

}  // namespace elsim::cli
