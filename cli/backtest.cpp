// `elsim backtest` replays a real job's interruptions under each of the scenario's policies.

#include "analysis/backtest/backtest.hpp"

#include "analysis/output/results_folder.hpp"
#include "cli/commands.hpp"
#include "cli/study_session.hpp"

namespace elsim::cli {
namespace {

void replay_history(const Arguments& arguments, const Console& console) {
  if (arguments.files().size() != 2)
    throw InputError(
        "backtest takes a scenario and the job's history from sacct; see 'elsim backtest --help'");
  backtest::Backtest result{backtest::account_of(scenario::read_job_history(arguments.files()[1]))};
  if (arguments.has("steps")) result.real_steps = arguments.typed("steps").number(1, 1e15);
  study::ScenarioSource source = arguments.source();
  std::ranges::copy(replay_of(result.account, source.read({{"failures=null", "backtest"}})),
                    std::back_inserter(source.overrides));
  scenario::Scenario scenario = source.read();
  const scenario::JobHistory& history = result.account.history;
  std::ranges::copy(history.notes, std::back_inserter(scenario.notes));
  if (const int nodes = history.attempts.back().nodes;
      nodes > 0 && nodes != scenario.job.workload.cluster.nodes)
    scenario.notes.push_back(fmt::format("{}: the real job had {} nodes, and the scenario has {}",
                                         history.name, nodes, scenario.job.workload.cluster.nodes));
  for (const std::string& note : scenario.notes) console.warn(note);

  const std::vector points{study::point_of(scenario, {}, Fidelity::jump, study::Detail::run_log)};
  StudySession session(arguments, console, source, output::default_folder(scenario.name + "_backtest"),
                       replaceable_study("backtest", points.front()));
  const int runs = scenario.is_random() ? scenario.runs : 1;
  session.runner().run_each(points, runs);
  const study::Comparison comparison = study::compare(points.front(), session.records(), runs);
  result.scenario = &scenario;
  result.comparison = &comparison;
  const study::ScenarioInfo subject = study::about(scenario);
  const std::string document = backtest_json(result, subject);
  const std::optional<run::ReportTarget> target = session.conclude(
      arguments.has("json") ? document : backtest_tables(result), study::warnings_of(comparison));
  if (!target) return;
  target->write("backtest.json", document);
  console.warn(run::write_run(*target, subject, comparison));
  console.wrote("backtest.json, the replay's report.html", target->folder);
}

}  // namespace

const Command backtest_command{
    "backtest",
    "SCENARIO HISTORY",
    "Show what a real job lost, by its history from sacct, and what each policy would have saved",
    "elsim backtest scenarios/first_study.yaml scenarios/history.txt",
    {{"steps", "N", "how many steps the real job made in that time, to compare with the replay"},
     runs_flag,
     seed_flag},
    replay_history,
    {study::journal_file, "backtest.json", "summary.json", "runs.csv", "events.csv", "decisions.jsonl",
     "report.html"}};

}  // namespace elsim::cli
