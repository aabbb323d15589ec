#include "sim/step/profile.hpp"

#include <algorithm>
#include <map>

#include "sim/step/executor.hpp"
#include "sim/step/steady_state.hpp"

namespace elsim::inline step {
namespace {

/// Sums the bytes of one kind of traffic, and the time for which it keeps each link busy.
class Meter {
 public:
  void add(const Route& route, Bytes per_stream) {
    bytes_ += per_stream * route.streams;
    for (const auto& [link, use] : route.links) busy_[link] += per_stream * use.streams / use.bandwidth;
  }

  TrafficProfile over(Seconds step) const {
    Seconds busiest;
    for (const auto& [_, time] : busy_) busiest = std::max(busiest, time);
    return {bytes_, {}, busiest / step};
  }

 private:
  Bytes bytes_;
  std::map<LinkId, Seconds> busy_;
};

TrafficProfile measure(StepSimulator& simulator, Traffic kind, const SendCycle& cycle) {
  const TaskGraph& graph = simulator.stage().step.graph;
  std::vector<Bytes> by_route(graph.routes.size());
  for (const Task& task : graph.tasks) {
    if (task.traffic == kind) by_route[task.route] += task.bytes;
  }
  Meter meter;
  for (std::size_t route = 0; route < by_route.size(); ++route)
    meter.add(graph.routes[route], by_route[route]);

  const ReplicationPlan& replication = simulator.replication();
  if (kind == Traffic::redundancy && replication.takes_snapshots()) {
    const Placement& placement = simulator.placement();
    const Background transfer = copy_transfer(placement, replication, all_copies(placement, replication));
    for (const Leg& leg : transfer.phases.back()) {
      meter.add(leg.route, Bytes{static_cast<double>(leg.amount) / static_cast<double>(cycle.steps)});
    }
  }
  return meter.over(cycle.per_step());
}

}  // namespace

StepProfile profile_step(StepSimulator& simulator) {
  const Placement& placement = simulator.placement();
  const SendCycle cycle = send_cycle(simulator);
  const StepGraph& step = simulator.stage().step;
  StepProfile profile{.time = cycle.per_step()};
  const int gpus = placement.layout().gpus();
  profile.bubble = std::max(1 - step.totals.busy / gpus / profile.time, 0.0);

  const Seconds plain = execute(step.graph).duration;
  for (const Traffic kind : traffic_kinds) {
    TrafficProfile& traffic = profile.traffic[static_cast<std::size_t>(kind)];
    traffic = measure(simulator, kind, cycle);
    const Bytes folded = step.totals.folded_bytes[static_cast<std::size_t>(kind)];
    traffic.bytes += folded;
    traffic.utilization = std::max(
        traffic.utilization, folded / gpus / placement.workload().cluster.intra_node.rate() / profile.time);
    if (traffic.bytes == Bytes{}) continue;
    const Seconds saved =
        kind == Traffic::redundancy
            ? profile.time - to_seconds(StepSimulator(placement, {}, Fidelity::jump).step().duration)
            : plain - execute(step.graph, {.free_traffic = kind}).duration;
    traffic.exposed = to_seconds(std::max(to_time(saved), Time{}));
  }
  return profile;
}

}  // namespace elsim::inline step
