// `elsim step` shows the time, traffic and memory of one training step.

#include <fmt/format.h>

#include "analysis/inspect/memory_report.hpp"
#include "analysis/inspect/step_report.hpp"
#include "analysis/output/whole_file.hpp"
#include "cli/commands.hpp"

namespace elsim::cli {
namespace {

void step(const Arguments& arguments, const Console& console) {
  const scenario::Scenario scenario = arguments.scenario(console);
  const std::optional<std::string> timeline = arguments.value("timeline");
  if (timeline) output::prepare_file(*timeline);
  planner::StepCache step_cache(scenario.job, Fidelity::jump);
  const inspect::MemoryReport memory = inspect::report_memory(step_cache, arguments.policy_in(scenario));
  const inspect::StepReport report = inspect::report_step(step_cache, memory);
  for (const std::string& warning : report.warnings) console.warn(warning);
  console.out << (arguments.has("json") ? inspect::step_json(scenario, memory, report)
                                        : inspect::step_tables(scenario, memory, report))
              << std::flush;
  if (!timeline) return;
  output::write_file(*timeline,
                     inspect::timeline_json(step_cache.simulator(memory.placement, memory.replication)));
  console.err << fmt::format("Wrote {}, which Perfetto opens\n", *timeline);
}

}  // namespace

const Command step_command{"step",
                           "SCENARIO",
                           "Show one training step: its time, traffic, memory and send intervals",
                           "elsim step scenarios/failover_64gpu.yaml --policy double --timeline step.json",
                           {policy_flag, {"timeline", "FILE", "write the step as a Chrome trace"}},
                           step};

}  // namespace elsim::cli
