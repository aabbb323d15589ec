#include "sim/step/step_network.hpp"

#include <deque>

namespace elsim::inline step {
namespace {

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

StepNetwork::StepNetwork(StepTopology& topology, const SlowNodes& slow, const RunningTransfers& transfers,
                         const StepStart& start, Folding coarsest)
    : topology_(&topology), folding_(std::move(coarsest)) {
  if (!slow.empty()) slowed_ = topology.placement().with_slow(slow);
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
    const Copy& copy = topology.replication().copies[index];
    const Placement& nominal = topology.placement();
    others.push_back(
        &refetches.emplace_back(nominal.fabric().between(copy.holders, nominal.workers()[copy.worker].gpus)));
  }
  folding_ = same_faults(folding_, placement(), topology.replication(), start);
  wiring_ = topology.wire(folding_, transfers, others, placement().fabric().slow_links());
  const auto first = wiring_.routes.end() - std::ssize(homes) - std::ssize(refetches);
  for (int leg = 0; leg < std::ssize(homes); ++leg) *homes[leg] = std::move(first[leg]);
  wiring_.routes.erase(first, first + std::ssize(homes));
  for (auto route = wiring_.routes.size() - start.refetch.size(); const int index : start.refetch)
    wiring_.wires[{RouteName::Role::refetch, {index}}] = {static_cast<int>(route++)};
}

StepGraph StepNetwork::build(const StepStart& start, bool shares_passes) const {
  StepGraph step = build_step(
      {placement(), topology_->replication(), start, folding_, topology_->holder_update(), shares_passes},
      wiring_);
  if (step.graph.routes.size() != wiring_.routes.size())
    throw std::logic_error("a step needs a route that its network lacks");
  return step;
}

}  // namespace elsim::inline step
