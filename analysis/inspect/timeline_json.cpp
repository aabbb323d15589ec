#include <map>

#include <fmt/format.h>

#include "analysis/inspect/step_report.hpp"
#include "analysis/output/json.hpp"
#include "analysis/output/words.hpp"
#include "sim/step/executor.hpp"

namespace elsim::inspect {
namespace {

using output::Json;

/// Builds a Chrome trace. Each worker is a process, with one thread for its computation and one for each kind
/// of traffic.
class Trace {
 public:
  void add(const std::string& process, int order, const std::string& track, const std::string& name,
           Seconds start, Seconds end, const Json& args) {
    if (end <= start) return;
    const int pid = order + 1;
    if (tracks_[pid].empty()) {
      events_.push_back({{"ph", "M"}, {"name", "process_name"}, {"pid", pid}, {"args", {{"name", process}}}});
      events_.push_back(
          {{"ph", "M"}, {"name", "process_sort_index"}, {"pid", pid}, {"args", {{"sort_index", pid}}}});
    }
    // Viewers expect the slices of a thread not to overlap, so overlapping flows get separate threads.
    std::vector<Lane>& lanes = tracks_[pid][track];
    auto lane = std::ranges::find_if(lanes, [&](const Lane& each) { return each.free <= start; });
    if (lane == lanes.end()) {
      lane = lanes.insert(lane, {++threads_});
      const Json label{{"name", track}};
      events_.push_back(
          {{"ph", "M"}, {"name", "thread_name"}, {"pid", pid}, {"tid", threads_}, {"args", label}});
    }
    lane->free = end;
    // Round the start to the nearest nanosecond and the end downwards, so that adjacent slices never overlap.
    const double from = std::round(start.value * 1e9) / 1e3;
    const double to = std::floor(end.value * 1e9 - 0.5) / 1e3;
    events_.push_back({{"ph", "X"},
                       {"name", name},
                       {"cat", track},
                       {"pid", pid},
                       {"tid", lane->thread},
                       {"ts", from},
                       {"dur", std::max(to - from, 0.0)},
                       {"args", args}});
  }

  std::string text() const { return Json{{"displayTimeUnit", "ms"}, {"traceEvents", events_}}.dump() + "\n"; }

 private:
  struct Lane {
    int thread = 0;
    Seconds free;
  };

  Json events_ = Json::array();
  std::map<int, std::map<std::string, std::vector<Lane>>> tracks_;
  int threads_ = 1 << 21;  // thread ids start above all process ids
};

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
  const ReplicationPlan& replication = simulator.replication();
  Backlog backlog;
  if (replication.takes_snapshots())
    backlog[copy_channel] =
        simulator.begin(copy_transfer(placement, replication, all_copies(placement, replication)));
  const StepSimulator::Staged staged = simulator.stage(backlog);
  const StepGraph& step = staged.step;
  const Execution run = execute(step.graph, staged.environment);

  std::multimap<Seconds, std::size_t> by_start;
  for (std::size_t id = 0; id < run.starts.size(); ++id) by_start.emplace(run.starts[id], id);
  Trace trace;
  const int hosts = static_cast<int>(placement.workers().size());
  for (const auto& [start, id] : by_start) {
    const Task& task = step.graph.tasks[id];
    const Owner& owner = task.owner;
    Json args = Json::object();
    if (task.route >= 0) args["bytes"] = output::whole(task.bytes * step.graph.routes[task.route].streams);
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
  if (replication.takes_snapshots()) {
    const Background& transfer = (*staged.environment.transfers)[copy_channel];
    std::vector<Seconds> ends = run.phase_ends[copy_channel];
    ends.resize(transfer.phases.size(), run.duration);
    const Seconds taken = ends[transfer.snapshot_phases - 1];
    trace.add("hosts", hosts, "redundancy", "snapshot", {}, taken, Json::object());
    trace.add("hosts", hosts, "redundancy", "send to holders", taken, ends.back(), Json::object());
  }
  return trace.text();
}

}  // namespace elsim::inspect
