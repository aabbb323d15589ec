#include "sim/step/step_network.hpp"

#include <deque>

namespace elsim::inline step {
namespace {

constexpr std::array checkpoint_channels{host_channel, disk_channel, checkpoint_channel};

void add_routes(const Background* transfer, std::vector<const Route*>& routes) {
  if (transfer == nullptr) return;
  for (const Leg& leg : transfer->phases | std::views::join) routes.push_back(&leg.route);
}

/// Copies the transfer, but leaves the routes of its legs empty and appends their addresses to `routes`.
void copy_without_routes(const Background* transfer, Background& copy, std::vector<Route*>& routes) {
  if (transfer == nullptr) return;
  copy = {.snapshot_phases = transfer->snapshot_phases, .stalls = transfer->stalls};
  for (const std::vector<Leg>& phase : transfer->phases) {
    std::vector<Leg>& legs = copy.phases.emplace_back(phase.size());
    for (std::size_t leg = 0; leg < phase.size(); ++leg) {
      legs[leg].amount = phase[leg].amount;
      routes.push_back(&legs[leg].route);
    }
  }
}

}  // namespace

StepTopology StepTopology::build(const Placement& placement, const ReplicationPlan& replication,
                                 Fidelity fidelity, StepGraph& step) {
  Folding folding =
      fidelity == Fidelity::jump ? same_work(placement, replication) : numbers_below(placement.pipelines());
  step = build_step({placement, replication, {}, folding});
  LinkMap links(step.graph, folding);
  if (const Folding finer = links.same_traffic(folding); std::exchange(folding, finer) != finer) {
    // The classes were split, so rebuild the graph: pipelines that are aligned differently with the nodes may
    // also need different flows.
    step = build_step({placement, replication, {}, folding});
    links = LinkMap(step.graph, folding);
  }
  return {&placement, &replication, fidelity, std::move(folding), std::move(links)};
}

LinkMap::Overlay StepNetwork::with_checkpoints(const StepTopology& topology, const Running& transfers) {
  std::vector<const Route*> routes;
  for (const Channel channel : checkpoint_channels) add_routes(transfers[channel], routes);
  return topology.links.overlay(routes);
}

StepNetwork::StepNetwork(const StepTopology& topology, const SlowNodes& slow, const Running& transfers,
                         const LinkMap::Overlay& checkpoints, const StepStart& start, Folding coarsest)
    : placement_(topology.placement),
      replication_(topology.replication),
      fidelity_(topology.fidelity),
      folding_(std::move(coarsest)) {
  if (!slow.empty()) slowed_ = placement_->with_slow(slow);
  std::vector<Route*> homes;
  for (const Channel channel : checkpoint_channels)
    copy_without_routes(transfers[channel], transfers_[channel], homes);
  std::vector<const Route*> others;
  for (const Channel channel : {copy_channel, join_channel}) {
    copy_without_routes(transfers[channel], transfers_[channel], homes);
    add_routes(transfers[channel], others);
  }
  std::deque<Route> refetches;
  for (const int index : start.refetch) {
    const Copy& copy = replication_->copies[index];
    others.push_back(&refetches.emplace_back(
        placement_->fabric().between(copy.holders, placement_->workers()[copy.worker].gpus)));
  }
  const LinkMap::Overlay all = topology.links.overlay(others, placement().fabric().slow_links(), checkpoints);
  if (!all.routes.empty() || !slow.empty() || folding_ != topology.folding)
    folding_ = topology.links.same_traffic(same_faults(folding_, placement(), *replication_, start), all);

  wiring_ = topology.links.wiring(folding_, all);
  const auto first = wiring_.routes.end() - std::ssize(all.routes);
  for (int leg = 0; leg < std::ssize(homes); ++leg) *homes[leg] = std::move(first[leg]);
  wiring_.routes.erase(first, first + std::ssize(homes));
  for (auto route = wiring_.routes.size() - start.refetch.size(); const int index : start.refetch)
    wiring_.wires[{RouteName::Role::refetch, {index}}] = {static_cast<int>(route++)};
}

StepGraph StepNetwork::build(const StepStart& start) const {
  StepGraph step = build_step({placement(), *replication_, start, folding_}, wiring_);
  if (step.graph.routes.size() != wiring_.routes.size())
    throw std::logic_error("a step needs a route that its network lacks");
  return step;
}

}  // namespace elsim::inline step
