// `elsim step` shows the time, traffic and memory of one training step.

#include "analysis/inspect/memory_report.hpp"
#include "analysis/inspect/step_report.hpp"
#include "cli/commands.hpp"

namespace elsim::cli {
namespace {

void step(const Arguments& arguments, const Console& console) {
  const scenario::Scenario scenario = arguments.scenario(console);
  const std::optional<std::string> timeline = arguments.timeline_file();
  // Scripts that read the document with --json get no files unless they ask for them.
  const std::optional<std::filesystem::path> folder =
      arguments.has("json") && !arguments.has("out") ? std::nullopt : arguments.results_folder(scenario.name);
  planner::StepCache step_cache(scenario.job, Fidelity::jump);
  const inspect::MemoryReport memory = inspect::report_memory(step_cache, arguments.policy_in(scenario));
  const inspect::StepReport report = inspect::report_step(step_cache, memory);
  for (const std::string& warning : report.warnings) console.warn(warning);
  const bool json = arguments.has("json");
  const std::string document = json || folder ? inspect::step_json(scenario, memory, report) : "";
  console.out << (json ? document : inspect::step_tables(scenario, memory, report)) << std::flush;
  StepSimulator simulator(memory.placement, memory.replication, step_cache.fidelity());
  if (folder)
    arguments.write_results(console, *folder, "step.json", document,
                            inspect::step_plots(scenario, memory, simulator));
  if (timeline) console.write_trace(*timeline, inspect::timeline_json(simulator));
}

}  // namespace

const Command step_command{"step",
                           "SCENARIO",
                           "Show one training step: its time, traffic, memory and send intervals",
                           "elsim step scenarios/failover_64gpu.yaml --policy double --timeline step.json",
                           {policy_flag, {"timeline", "FILE", "write the step as a Chrome trace"}},
                           step,
                           {"step.json"}};

}  // namespace elsim::cli
