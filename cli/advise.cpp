// `elsim advise` searches for the best policy, its settings and the number of spares.

#include "analysis/advise/advice_results.hpp"
#include "analysis/output/results_folder.hpp"
#include "analysis/study/digest.hpp"
#include "cli/commands.hpp"
#include "cli/study_session.hpp"
#include "sim/scenario/sections.hpp"

namespace elsim::cli {
namespace {

advise::AdviceOptions read_advice_options(const Arguments& arguments, const scenario::Scenario& scenario) {
  advise::AdviceOptions options{.lossy = arguments.has("lossy")};
  if (arguments.has(runs_flag.name)) options.runs = scenario.runs;
  if (const std::optional<std::string> counts = arguments.value("spares")) {
    const scenario::Value list(
        scenario::with_origin(scenario::parse_yaml("[" + *counts + "]", "--spares"), "--spares " + *counts));
    const Cluster& cluster = scenario.job.workload.cluster;
    for (const scenario::Value& item : list.items())
      options.spares.push_back(
          static_cast<int>(item.integer(0, scenario::most_gpus / cluster.gpus_per_node)));
    if (options.spares.empty()) list.fail("expected counts such as 0,1,2");
  }
  return options;
}

void give_advice(const Arguments& arguments, const Console& console) {
  const study::ScenarioSource source = arguments.source();
  const scenario::Scenario scenario = source.read();
  const advise::AdviceOptions options = read_advice_options(arguments, scenario);
  for (const std::string& note : scenario.notes) console.warn(note);
  std::string keys;
  for (const study::Case& each : study::point_of(scenario, {}).cases) keys += each.key;

  StudySession session(arguments, console, source, output::default_folder(scenario.name),
                       {.work = "search for advice", .scenario = study::digest(keys), .replaceable = true});
  const advise::Advice advice = advise::advise(session.runner(), scenario, options);
  const study::ScenarioInfo subject = study::about(scenario);
  const std::optional<run::ReportTarget> target = session.conclude(
      arguments.has("json") ? advise::advice_json(subject, advice) : advise::advice_tables(subject, advice),
      advice.warnings);
  if (!target) return;
  console.warn(advise::write_advice(*target, subject, advice));
  console.wrote("report.html, advised.yaml, summary.json, candidates.csv, runs.csv", target->folder);
}

}  // namespace

const Command advise_command{
    "advise",
    "SCENARIO",
    "Search for the best policy, its settings and the number of spares",
    "elsim advise scenarios/first_study.yaml",
    {{"runs", "N", "compare settings on N failure histories (default: enough for 200 failures)", "runs"},
     {"spares", "A,B,...", "try only these numbers of spares"},
     {"lossy", nullptr, "also try settings that lose optimizer state or change the batch"},
     seed_flag},
    give_advice,
    {study::journal_file, "summary.json", "runs.csv", "candidates.csv", "advised.yaml", "report.html"}};

}  // namespace elsim::cli
