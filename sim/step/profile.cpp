#include "sim/step/profile.hpp"

#include <algorithm>
#include <map>

#include "sim/step/executor.hpp"
#include "sim/step/steady_state.hpp"

namespace elsim::inline step {
namespace {

/// Sums the bytes of each kind of traffic in one step, for the whole job and for each link.
class TrafficSums {
 public:
  explicit TrafficSums(const Fabric& fabric) : fabric_(&fabric) {}

  void add(Traffic kind, const Route& route, Bytes per_stream) {
    if (per_stream == Bytes{}) return;
    bytes[static_cast<std::size_t>(kind)] += per_stream * route.streams;
    for (const auto& [link, use] : route.links) {
      const auto [entry, added] = links.try_emplace(link);
      if (added) entry->second = {fabric_->name_of(link), use.bandwidth};
      entry->second.bytes[static_cast<std::size_t>(kind)] += per_stream * use.streams;
    }
  }

  BytesByTraffic bytes;
  std::map<LinkId, LinkTraffic> links;

 private:
  const Fabric* fabric_;
};

TrafficSums sum_traffic(const Placement& placement, const ReplicationPlan& replication, const StepGraph& step,
                        const SendCycle& cycle) {
  TrafficSums sums(placement.fabric());
  std::map<std::pair<int, Traffic>, Bytes> by_route;
  for (const Task& task : step.graph.tasks) {
    if (task.route >= 0) by_route[{task.route, task.traffic}] += task.bytes;
  }
  for (const auto& [key, bytes] : by_route) sums.add(key.second, step.graph.routes[key.first], bytes);
  if (replication.takes_snapshots()) {
    const Background transfer = copy_transfer(placement, replication, all_copies(placement, replication));
    for (const Leg& leg : transfer.phases.back())
      sums.add(Traffic::redundancy, leg.route,
               Bytes{static_cast<double>(leg.amount) / static_cast<double>(cycle.steps)});
  }
  // Traffic that is no flow leaves and enters each of its stage's GPUs in equal parts.
  for (const Worker& worker : placement.workers()) {
    const double gpus = placement.replicas(worker.stage) * static_cast<double>(worker.gpus.size());
    for (const Place gpu : worker.gpus) {
      const Route ports = placement.fabric().ports_of(gpu);
      for (const Traffic kind : traffic_kinds)
        sums.add(kind, ports, step.inlined_bytes[worker.stage][static_cast<std::size_t>(kind)] / gpus);
    }
  }
  return sums;
}

/// Counts the messages of the kinds of traffic that are always flows.
void count_messages(const Placement& placement, const TaskGraph& graph, StepProfile& profile) {
  std::map<std::tuple<Traffic, int, int>, std::pair<double, Bytes>> by_worker;
  for (const Task& task : graph.tasks) {
    if (task.traffic != Traffic::dp && task.traffic != Traffic::pp && task.traffic != Traffic::offload)
      continue;
    const double gpus =
        task.owner.replicas * static_cast<double>(placement.worker(0, task.owner.stage).gpus.size());
    auto& [count, bytes] = by_worker[{task.traffic, task.owner.stage, task.owner.replica}];
    ++count;
    bytes += task.tensor > Bytes{} ? task.tensor : task.bytes * graph.routes[task.route].streams / gpus;
  }
  for (const auto& [key, sum] : by_worker)
    note_messages(profile.traffic[static_cast<std::size_t>(std::get<Traffic>(key))], sum.first, sum.second);
}

}  // namespace

StepProfile profile_step(StepSimulator& simulator) {
  const Placement& placement = simulator.placement();
  const SendCycle cycle = send_cycle(simulator);
  const StepSimulator::Staged staged = simulator.stage();
  const StepGraph& step = staged.step;
  StepProfile profile{.time = cycle.per_step()};
  profile.bubble = std::max(1 - step.busy / placement.layout().gpus() / profile.time, 0.0);
  profile.stages = profile_stages(placement, simulator.replication(), profile.time,
                                  static_cast<double>(cycle.steps), profile.traffic);

  // The simulator's own graph keeps only the links that can limit a flow.
  const StepGraph whole = build_step({placement, simulator.replication(), {}, staged.folding});
  count_messages(placement, whole.graph, profile);
  const TrafficSums sums = sum_traffic(placement, simulator.replication(), whole, cycle);
  for (const auto& [_, link] : sums.links) {
    if (link.name.owner >= 0) profile.links.push_back(link);
  }

  const Seconds plain = execute(step.graph).duration;
  for (const Traffic kind : traffic_kinds) {
    const auto index = static_cast<std::size_t>(kind);
    TrafficProfile& traffic = profile.traffic[index];
    traffic.bytes = sums.bytes[index];
    if (traffic.bytes == Bytes{}) continue;
    for (const LinkTraffic& link : profile.links) {
      traffic.utilization = std::max(traffic.utilization, link.bytes[index] / link.bandwidth / profile.time);
      traffic.inter_node |= link.name.is_nic && link.bytes[index] > Bytes{};
    }
    const Seconds saved =
        kind == Traffic::redundancy
            ? profile.time - to_seconds(StepSimulator(placement, {}, Fidelity::jump).step().duration)
            : plain - execute(step.graph, {.free_traffic = kind}).duration;
    traffic.exposed = to_seconds(std::max(to_time(saved), Time{}));
  }
  return profile;
}

}  // namespace elsim::inline step
