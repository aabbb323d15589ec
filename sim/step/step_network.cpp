#include "sim/step/step_network.hpp"

namespace elsim::inline step {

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
  return {&placement, &replication, std::move(folding), std::move(links)};
}

StepNetwork::StepNetwork(const StepTopology& topology, const SlowNodes& slow, Transfers transfers,
                         const StepStart& start, Folding coarsest)
    : placement_(topology.placement),
      replication_(topology.replication),
      folding_(std::move(coarsest)),
      transfers_(std::move(transfers)) {
  if (!slow.empty()) slowed_ = placement_->with_slow(slow);
  std::vector<Route*> homes;
  std::vector<Route> others;
  for (const Channel channel : channels) {
    for (std::vector<Leg>& phase : transfers_[channel].phases) {
      for (Leg& leg : phase) {
        homes.push_back(&leg.route);
        others.push_back(std::move(leg.route));
      }
    }
  }
  for (const int index : start.refetch) {
    const Copy& copy = replication_->copies[index];
    others.push_back(placement_->fabric().between(copy.holders, placement_->workers()[copy.worker].gpus));
  }
  const Route slowed = placement().fabric().slow_links();
  if (!others.empty() || !slow.empty() || folding_ != topology.folding)
    folding_ =
        topology.links.same_traffic(same_faults(folding_, placement(), *replication_, start), others, slowed);

  wiring_ = topology.links.wiring(folding_, others, slowed);
  const auto first = wiring_.routes.end() - std::ssize(others);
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
