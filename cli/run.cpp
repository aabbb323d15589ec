// `elsim run` compares the scenario's policies on the same failures.

#include <fmt/format.h>

#include "analysis/output/results_folder.hpp"
#include "analysis/run/run_report.hpp"
#include "cli/commands.hpp"
#include "cli/study_session.hpp"

namespace elsim::cli {
namespace {

void run(const Arguments& arguments, const Console& console) {
  const study::Tolerance tolerance = read_tolerance(arguments);
  const std::optional<std::string> timeline = arguments.timeline_file();
  const study::ScenarioSource source = arguments.source();
  scenario::Scenario scenario = source.read();
  for (const std::string& note : scenario.notes) console.warn(note);
  // The full log of a long run takes about as long as its simulation, and the tables need little of it.
  const bool only_tables = arguments.has(no_files_flag.name) && !arguments.has("json") && !timeline;
  const std::vector points{study::point_of(scenario, {}, read_fidelity(arguments),
                                           only_tables ? study::Detail::stops : study::Detail::run_log)};
  StudySession session(arguments, console, source, output::default_folder(scenario.name),
                       replaceable_study("run", points.front()));
  std::vector<study::RunRange> ranges{{0, 0, scenario.runs}};
  study::run_until_tight(session.runner(), points, ranges, tolerance);
  const study::Comparison comparison = study::compare(points.front(), session.records(), ranges.front().end);
  // Make the resolved scenario state the number of runs that were actually made.
  if (comparison.runs != scenario.runs)
    scenario = source.read({{fmt::format("runs={}", comparison.runs), "--tolerance"}});
  const study::ScenarioInfo subject = study::about(scenario);

  std::vector<std::string> warnings = study::warnings_of(comparison);
  if (const auto warning = study::tolerance_warning(comparison, tolerance)) warnings.push_back(*warning);
  const std::optional<run::ReportTarget> target = session.conclude(
      arguments.has("json") ? run::summary_json(subject, comparison) : run::run_tables(subject, comparison),
      warnings);
  if (timeline) console.write_trace(*timeline, run::run_trace(comparison));
  if (!target) return;
  console.warn(run::write_run(*target, subject, comparison));
  console.wrote("report.html, summary.json, runs.csv, events.csv, decisions.jsonl", target->folder);
}

}  // namespace

const Command run_command{
    "run",
    "SCENARIO",
    "Compare the scenario's policies against the same failures",
    "elsim run scenarios/failover_64gpu.yaml",
    {runs_flag,
     tolerance_flag,
     max_runs_flag,
     seed_flag,
     exact_flag,
     {"timeline", "FILE", "write each policy's first run as a Chrome trace"}},
    run,
    {study::journal_file, "summary.json", "runs.csv", "events.csv", "decisions.jsonl", "report.html"}};

}  // namespace elsim::cli
