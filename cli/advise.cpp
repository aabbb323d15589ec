#include <fmt/format.h>

#include "analysis/advice/advice_results.hpp"
#include "analysis/results_folder.hpp"
#include "analysis/study/digest.hpp"
#include "cli/commands.hpp"
#include "cli/long_work.hpp"
#include "sim/scenario/sections.hpp"

namespace elsim {
namespace {

AdviceOptions read_advice_options(const Arguments& arguments, const Scenario& scenario) {
  AdviceOptions options{.lossy = arguments.has("lossy")};
  if (arguments.has(runs_flag.name)) options.runs = scenario.runs;
  if (const std::optional<std::string> counts = arguments.value("spares")) {
    const Value list(with_origin(parse_yaml("[" + *counts + "]", "--spares"), "--spares " + *counts));
    const Cluster& cluster = scenario.job.workload.cluster;
    for (const Value& item : list.items())
      options.spares.push_back(
          static_cast<int>(item.integer(0, most_gpus / cluster.gpus_per_node - cluster.nodes)));
    if (options.spares.empty()) list.fail("expected counts such as 0,1,2");
  }
  return options;
}

void give_advice(const Arguments& arguments, const Console& console) {
  const ScenarioSource source = arguments.source();
  const Scenario scenario = source.read();
  const AdviceOptions options = read_advice_options(arguments, scenario);
  for (const std::string& note : scenario.notes) console.warn(note);
  std::string keys;
  for (const Case& each : point_of(scenario, {}, Fidelity::jump, Detail::figures).cases) keys += each.key;

  LongWork work(arguments, console, source, default_folder(scenario.name),
                {.work = "search for advice", .scenario = digest(keys), .replaceable = true});
  const Advice advice = advise(work.runner(), scenario, options);
  const About subject = about(scenario);
  const std::optional<ReportTarget> target = work.conclude(
      arguments.has("json") ? advice_json(subject, advice) : advice_tables(subject, advice), advice.warnings);
  if (!target) return;
  console.warn(write_advice(*target, subject, advice));
  console.err << fmt::format(
      "Wrote report.html, advised.yaml, summary.json, candidates.csv, runs.csv and plots/ to {}\n",
      target->folder.string());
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
     seed_flag,
     jobs_flag,
     out_flag,
     plot_format_flag,
     no_files_flag,
     fresh_flag,
     set_flag},
    give_advice,
    {journal_file, "summary.json", "runs.csv", "candidates.csv", "advised.yaml", "report.html"}};

}  // namespace elsim
