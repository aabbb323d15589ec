// `elsim plan` lists the fastest layouts that fit in memory.

#include "analysis/plan/plan_report.hpp"
#include "cli/commands.hpp"
#include "sim/base/input_error.hpp"
#include "sim/scenario/sections.hpp"

namespace elsim::cli {
namespace {

constexpr int most_listed = 1000;

/// Returns the options that the search must keep. They come from a `layout` section that states no sizes.
planner::Pins pins_in_file(const Arguments& arguments, const planner::JobSpec& job) {
  planner::Pins pins;
  if (job.layout) return pins;
  scenario::Node document = scenario::load_yaml(arguments.files().front());
  for (const std::string& change : arguments.values(set_flag.name))
    scenario::apply({change, change}, document);
  const scenario::Value root(std::move(document));
  const scenario::Value section = root["layout"];
  const ParallelOptions& options = job.options;
  if (!job.any_zero) pins.zero = options.zero;
  if (section["cp"] || options.cp > 1) pins.cp = options.cp;
  if (section["chunks"] || (section["schedule"] && options.schedule != Schedule::interleaved))
    pins.chunks = options.chunks;
  return pins;
}

void add_pin(const std::string& assignment, const ParallelOptions& options, planner::Pins& pins) {
  const std::string origin = "--fix " + assignment;
  if (assignment.find('=') == std::string::npos)
    throw InputError(origin + ": expected KEY=VALUE, such as tp=8");
  scenario::Node node{.kind = scenario::Node::Kind::map, .origin = origin};
  scenario::apply({assignment, origin}, node);
  const scenario::Value given(std::move(node));
  given.allow({"tp", "cp", "pp", "dp", "ep", "zero", "micro_batch", "chunks", "recompute"});
  for (const auto& [key, pin] : {std::pair("tp", &planner::Pins::tp), std::pair("pp", &planner::Pins::pp),
                                 std::pair("dp", &planner::Pins::dp), std::pair("ep", &planner::Pins::ep),
                                 std::pair("micro_batch", &planner::Pins::micro_batch)}) {
    if (given[key]) pins.*pin = given[key].count(scenario::most_gpus);
  }
  if (given["cp"]) pins.cp = given["cp"].count(1024);
  if (given["zero"]) pins.zero = static_cast<int>(given["zero"].integer(0, 3));
  if (given["recompute"]) pins.recompute = scenario::read_recompute(given["recompute"]);
  if (!given["chunks"]) return;
  pins.chunks = given["chunks"].count(scenario::most_layers);
  if (pins.chunks > 1 && (options.schedule == Schedule::gpipe || splits_backward(options.schedule)))
    given["chunks"].fail("needs the interleaved schedule; leave layout.schedule out");
}

void plan(const Arguments& arguments, const Console& console) {
  const scenario::Scenario scenario = arguments.scenario(console);
  const Cluster& cluster = scenario.job.workload.cluster;
  const int nodes = arguments.typed("nodes")
                        .otherwise(std::to_string(cluster.nodes))
                        .count(scenario::most_gpus / cluster.gpus_per_node);
  std::optional<int> count;
  if (arguments.has("top")) count = arguments.typed("top").count(most_listed);
  planner::Pins pins = pins_in_file(arguments, scenario.job);
  for (const std::string& assignment : arguments.values("fix"))
    add_pin(assignment, scenario.job.options, pins);
  const plan::PlanReport report =
      plan::report_plan(scenario, arguments.policy_in(scenario), nodes, pins, count);
  console.out << (arguments.has("json") ? plan::plan_json(scenario, report)
                                        : plan::plan_tables(scenario, report));
}

}  // namespace

const Command plan_command{
    "plan",
    "SCENARIO",
    "List the fastest layouts that fit, best first",
    "elsim plan scenarios/failover_64gpu.yaml --nodes 7 --policy vanilla",
    {{"nodes", "N", "use at most so many nodes (default: the cluster's)"},
     policy_flag,
     repeatable(
         {"fix", "KEY=VALUE",
          "keep tp, cp, pp, dp, ep, zero, micro_batch, chunks or recompute at a value; may be repeated"}),
     {"top", "K", "list so many layouts (default: up to 10)"}},
    plan};

}  // namespace elsim::cli
