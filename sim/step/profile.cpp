#include "sim/step/profile.hpp"

#include <algorithm>
#include <map>

#include "sim/step/executor.hpp"
#include "sim/step/steady_state.hpp"

namespace elsim::inline step {
namespace {

/// Sums the bytes of one kind of traffic, and the time for which it keeps each link busy.
TrafficProfile measure(StepSimulator& simulator, Traffic kind, const SendCycle& cycle) {
  const TaskGraph& graph = simulator.stage().step.graph;
  std::vector<Bytes> by_route(graph.routes.size());
  for (const Task& task : graph.tasks) {
    if (task.traffic == kind) by_route[task.route] += task.bytes;
  }
  TrafficProfile profile;
  std::map<LinkId, Seconds> busy;
  const auto add = [&](const Route& route, Bytes per_stream) {
    profile.bytes += per_stream * route.streams;
    for (const auto& [link, use] : route.links) busy[link] += per_stream * use.streams / use.bandwidth;
  };
  for (std::size_t route = 0; route < by_route.size(); ++route) add(graph.routes[route], by_route[route]);

  const ReplicationPlan& replication = simulator.replication();
  if (kind == Traffic::redundancy && replication.takes_snapshots()) {
    const Placement& placement = simulator.placement();
    const Background transfer = copy_transfer(placement, replication, all_copies(placement, replication));
    for (const Leg& leg : transfer.phases.back())
      add(leg.route, Bytes{static_cast<double>(leg.amount) / static_cast<double>(cycle.steps)});
  }
  for (const auto& [_, time] : busy)
    profile.utilization = std::max(profile.utilization, time / cycle.per_step());
  return profile;
}

}  // namespace

StepProfile profile_step(StepSimulator& simulator) {
  const Placement& placement = simulator.placement();
  const SendCycle cycle = send_cycle(simulator);
  const StepGraph& step = simulator.stage().step;
  StepProfile profile{.time = cycle.per_step()};
  const int gpus = placement.layout().gpus();
  profile.bubble = std::max(1 - step.busy / gpus / profile.time, 0.0);

  const Seconds plain = execute(step.graph).duration;
  for (const Traffic kind : traffic_kinds) {
    TrafficProfile& traffic = profile.traffic[static_cast<std::size_t>(kind)];
    traffic = measure(simulator, kind, cycle);
    const Bytes inlined = step.inlined_bytes[static_cast<std::size_t>(kind)];
    traffic.bytes += inlined;
    traffic.utilization = std::max(
        traffic.utilization, inlined / gpus / placement.workload().cluster.intra_node.rate() / profile.time);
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
