// The output of `elsim run`. `sweep` and `advise` build theirs from the same parts.

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analysis/output/json.hpp"
#include "analysis/output/page.hpp"
#include "analysis/output/plot.hpp"
#include "analysis/output/results_folder.hpp"
#include "analysis/output/table.hpp"
#include "analysis/study/comparison.hpp"

namespace elsim::run {

/// Where and how to write results, and the warnings to repeat in the report.
struct ReportTarget {
  std::filesystem::path folder;
  output::PlotFormat format = output::PlotFormat::svg;
  std::vector<std::string> warnings;

  void write(const std::string& name, const std::string& text) const {
    output::write_result(folder, name, text);
  }
  void write(const std::string& name, const output::Writer& writer) const {
    output::write_result(folder, name, writer);
  }
};

/// Writes the result files, the plots and report.html. Returns a warning if a plot could not be drawn.
std::optional<std::string> write_run(const ReportTarget& target, const study::ScenarioInfo& about,
                                     const study::Comparison& comparison);

/// Adds a line to the page for each reconfiguration of each policy's first run.
void add_recoveries(output::ReportPage& page, const study::Comparison& comparison);

// The tables and notes of `elsim run`, which the terminal output and the HTML report share.

/// Returns lines that describe the job, the runs, the reference step and the checkpoint intervals.
std::vector<std::string> run_heading(const study::ScenarioInfo& about, const study::Comparison& comparison);
/// Returns the table of goodput and of where the rest of the time went.
output::Table time_rows(const study::ScenarioInfo& about, const study::Comparison& comparison);
/// Returns the table of differences from the best policy, finish times, costs and fallback rates.
output::Table decision_rows(const study::ScenarioInfo& about, const study::Comparison& comparison);
/// Returns notes on policies that are infeasible, stalled or lossy, or that met a failure while unprotected.
std::vector<std::string> policy_notes(const study::Comparison& comparison);
std::string run_tables(const study::ScenarioInfo& about, const study::Comparison& comparison);

/// Returns a table with a row for each incident and a column for each policy. It is empty if failures are
/// random, or if there are no incidents or more than 20.
output::Table incident_rows(const study::Comparison& comparison);
inline constexpr const char* incident_legend =
    "Each incident's stop + the work that it loses (~ is the mean over where it may fall between "
    "checkpoints)";

// The plots.

/// Plots steps over time, and how far each policy is behind a job that is never disturbed.
output::Plot progress_plot(const study::ScenarioInfo& about, const study::Comparison& comparison);
/// Plots each policy's time that was not useful, divided by phase.
output::Plot time_plot(const study::ScenarioInfo& about, const study::Comparison& comparison);
/// Plots each reconfiguration of the first run, divided by phase.
std::vector<output::Plot> reconfiguration_plots(const study::ScenarioInfo& about,
                                                const study::Comparison& comparison);
/// Plots each recovery of the first run from its cause until the job is protected again.
output::Plot recovery_timeline_plot(const study::ScenarioInfo& about, const study::Comparison& comparison);
/// Returns each policy's first run in Chrome's trace format.
std::string run_trace(const study::Comparison& comparison);
/// Plots each policy's difference from `base` in `column`, with its 95% interval.
output::Plot differences_plot(const study::ScenarioInfo& about, const study::Comparison& comparison,
                              const study::PolicyRuns& base, study::Column column);
/// Plots each policy's lead over `base` in each run, against the value that an uncertain input had in that
/// run.
output::Plot hinge_plot(const study::ScenarioInfo& about, const study::Comparison& comparison,
                        const study::PolicyRuns& base);
/// Plots the fraction of the runs that have finished, over time.
output::Plot finish_plot(const study::ScenarioInfo& about, const study::Comparison& comparison);

// The JSON documents.

/// Returns the number that a mean or a time holds, or null if there is none.
template <class T>
output::Json value_or_null(const std::optional<T>& number) {
  return number ? output::Json(number->value) : output::Json();
}
/// Returns the 95% interval as [low, high], or null if there is no mean or there was only one run.
output::Json interval_json(const std::optional<study::Mean>& mean);
/// Returns the keys that describe a comparison, such as `verdict`, `winner`, `policies` and `differences`.
output::Json comparison_json(const study::Comparison& comparison);
/// Returns the text of a result document: `version` and `name`, then the body, then `notes` and the resolved
/// `scenario`.
std::string study_document(const study::ScenarioInfo& about, output::Json body);

/// Writes the document of `comparison_json`, and `summary_json` returns it.
void write_summary(std::ostream& out, const study::ScenarioInfo& about, const study::Comparison& comparison);
std::string summary_json(const study::ScenarioInfo& about, const study::Comparison& comparison);

/// Writes what each policy was told and what it answered in its first run, with one line for each call.
void write_decisions(std::ostream& out, const study::Comparison& comparison);

// The CSV files.

/// Writes events.csv: the events of each policy's first run, in order of time.
void write_events(std::ostream& out, const study::Comparison& comparison);
/// Returns runs.csv, which has a row for each policy and run.
std::string runs_csv(const study::Comparison& comparison);

/// The uncertain `inputs` get the last columns.
std::string runs_header(const std::vector<std::string>& inputs = {});
/// Appends rows of runs.csv to `text`, each prefixed with `front`. `first` is the number of the first run.
void add_run_rows(std::string& text, const std::string& front, const study::Comparison& comparison, int first,
                  const std::vector<std::string>& inputs = {});

}  // namespace elsim::run
