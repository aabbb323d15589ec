#include <fmt/format.h>

#include "analysis/documents/documents.hpp"
#include "analysis/tables/tables.hpp"
#include "analysis/whole_file.hpp"
#include "cli/commands.hpp"
#include "cli/layout_arguments.hpp"

namespace elsim {
namespace {

void step(const Arguments& arguments, const Console& console) {
  const Scenario scenario = arguments.scenario(console);
  const std::optional<std::string> timeline = arguments.value("timeline");
  if (timeline) prepare_file(*timeline);
  Catalog catalog(scenario.job, Fidelity::jump);
  const MemoryReport memory = report_memory(catalog, named_policy(arguments, scenario));
  const StepReport report = report_step(catalog, memory);
  for (const std::string& warning : report.warnings) console.warn(warning);
  console.out << (arguments.has("json") ? step_json(scenario, memory, report)
                                        : step_tables(scenario, memory, report))
              << std::flush;
  if (!timeline) return;
  write_file(*timeline, timeline_json(catalog.simulator(memory.placement, memory.protection)));
  console.err << fmt::format("Wrote {}, which Perfetto opens\n", *timeline);
}

}  // namespace

const Command step_command{"step",
                           "SCENARIO",
                           "Show one training step: its time, traffic, memory and send intervals",
                           "elsim step scenarios/failover_64gpu.yaml --policy double --timeline step.json",
                           {policy_flag, {"timeline", "FILE", "write the step as a Chrome trace"}, set_flag},
                           step};

}  // namespace elsim
