#include <map>

#include <fmt/format.h>

#include "analysis/inspect/step_report.hpp"
#include "analysis/output/chrome_trace.hpp"
#include "analysis/output/words.hpp"
#include "sim/step/executor.hpp"

namespace elsim::inspect {
namespace {

using output::Json;

std::string name_of(const Task& task, bool chunked) {
  const std::optional<Pass>& pass = task.owner.pass;
  if (task.yields) return pass ? fmt::format("redundant F{}", pass->microbatch) : "redundant update";
  if (!pass) return task.traffic == Traffic::none ? "update" : output::word(task.traffic);
  const char letter = "FBW"[static_cast<int>(pass->kind)];
  const std::string chunk = chunked ? fmt::format(".{}", pass->chunk) : "";
  if (task.traffic == Traffic::redundancy) return fmt::format("gradients of {}", pass->microbatch + 1);
  if (task.traffic == Traffic::none) return fmt::format("{}{}{}", letter, pass->microbatch, chunk);
  return fmt::format("{} {}{}{}", output::word(task.traffic), letter, pass->microbatch, chunk);
}

}  // namespace

std::string timeline_json(StepSimulator& simulator) {
  const Placement& placement = simulator.placement();
  const auto [graph, run, snapshot] = execute_step(simulator);

  std::multimap<Seconds, std::size_t> by_start;
  for (std::size_t id = 0; id < run.starts.size(); ++id) by_start.emplace(run.starts[id], id);
  output::ChromeTrace trace;
  const int hosts = static_cast<int>(placement.workers().size());
  for (const auto& [start, id] : by_start) {
    const Task& task = graph->tasks[id];
    const Owner& owner = task.owner;
    Json args = Json::object();
    if (task.route >= 0) args["bytes"] = output::whole(task.bytes * graph->routes[task.route].streams);
    if (owner.stage < 0) {
      trace.add("hosts", hosts, "redundancy", "holder's update", start, run.ends[id], args);
      continue;
    }
    std::string process = fmt::format("stage {}, replica {}", owner.stage, owner.replica);
    if (owner.replicas > 1) process += fmt::format(" and {} like it", owner.replicas - 1);
    trace.add(process, placement.index(placement.worker(owner.replica, owner.stage)),
              task.traffic == Traffic::none ? "compute" : output::word(task.traffic),
              name_of(task, placement.layout().options.chunks > 1), start, run.ends[id], args);
  }
  if (snapshot) {
    const auto [taken, sent] = *snapshot;
    trace.add("hosts", hosts, "redundancy", "snapshot", {}, taken, Json::object());
    trace.add("hosts", hosts, "redundancy", "send to holders", taken, sent, Json::object());
  }
  return trace.text();
}

}  // namespace elsim::inspect
