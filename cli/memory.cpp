// `elsim memory` shows what each GPU and host holds, or compares the ZeRO stages.

#include "analysis/inspect/memory_report.hpp"
#include "analysis/inspect/step_report.hpp"
#include "cli/commands.hpp"
#include "sim/base/input_error.hpp"
#include "sim/scenario/sections.hpp"

namespace elsim::cli {
namespace {

void compare_zero_stages(const Arguments& arguments, const Console& console) {
  if (arguments.file() || arguments.has("rank") || arguments.has("policy") || arguments.has("set")) {
    throw InputError(
        "--params, --dp, --precision-bytes and --optimizer-bytes stand in for a scenario; give one or the "
        "other");
  }
  const double params = arguments.typed("params").number(1, 1e16);
  const int dp = arguments.typed("dp").count(scenario::most_gpus);
  const auto table = inspect::zero_table(
      params, dp, Bytes{arguments.typed("precision-bytes").otherwise("2").number(0.125, 8)},
      Bytes{arguments.typed("optimizer-bytes").otherwise("12").number(0, 64)});
  console.out << (arguments.has("json") ? inspect::zero_json(params, dp, table)
                                        : inspect::zero_tables(params, dp, table));
}

void memory(const Arguments& arguments, const Console& console) {
  if (arguments.has("params") || arguments.has("dp") || arguments.has("optimizer-bytes") ||
      arguments.has("precision-bytes")) {
    compare_zero_stages(arguments, console);
    return;
  }
  const scenario::Scenario scenario = arguments.scenario(console);
  planner::StepCache step_cache(scenario.job, Fidelity::jump);
  const inspect::MemoryReport report = inspect::report_memory(step_cache, arguments.policy_in(scenario));
  std::optional<int> rank;
  if (arguments.has("rank"))
    rank = static_cast<int>(arguments.typed("rank").integer(0, report.layout().gpus() - 1));
  console.out << (arguments.has("json") ? inspect::memory_json(scenario, report, rank)
                                        : inspect::memory_tables(scenario, report, rank));
}

}  // namespace

const Command memory_command{
    "memory",
    "[SCENARIO]",
    "Show what each GPU and host holds, or compare the ZeRO stages",
    "elsim memory scenarios/failover_64gpu.yaml --rank 8\n  elsim memory --params 7e9 --dp 8",
    {policy_flag,
     {"rank", "R", "show this GPU too; ranks count the GPUs node by node"},
     {"params", "N", "without a scenario: the ZeRO stages for this many parameters"},
     {"dp", "N", "over this many GPUs"},
     {"precision-bytes", "B", "of a weight, and of a gradient (default: 2)"},
     {"optimizer-bytes", "B", "of optimizer state for each parameter (default: 12)"}},
    memory};

}  // namespace elsim::cli
