#include "sim/step/step_topology.hpp"

namespace elsim::inline step {

StepTopology::StepTopology(const Placement& placement, const ReplicationPlan& replication, Fidelity fidelity,
                           bool shares_passes, StepGraph& step)
    : placement_(&placement),
      replication_(&replication),
      fidelity_(fidelity),
      holder_update_(holder_update_time(placement, replication)),
      folding_(fidelity == Fidelity::jump ? same_work(placement, replication)
                                          : numbers_below(placement.pipelines())),
      full_{map_links(shares_passes, step)} {}

LinkMap StepTopology::map_links(bool shares_passes, StepGraph& step) {
  const auto map = [&] {
    step = build_step({*placement_, *replication_, {}, folding_, holder_update_, shares_passes});
    return LinkMap(step.graph, folding_);
  };
  LinkMap links = map();
  // If classes are split, the graph is built again: pipelines that are aligned differently with the nodes may
  // also need different flows.
  if (const Folding finer = links.same_traffic(folding_); std::exchange(folding_, finer) != finer)
    return map();
  return links;
}

void StepTopology::merge_links(Folding folding) {
  constexpr int least_gain = 8;
  std::ptrdiff_t classes = 0;
  for (int pipeline = 0; pipeline < std::ssize(folding); ++pipeline)
    classes += folding[pipeline] == pipeline ? 1 : 0;
  if (classes * least_gain > std::ssize(folding)) return;
  told_apart_ = full_.map.same_traffic(folding);
  merged_ = {full_.map.merged(told_apart_)};
}

LinkMap::Overlay StepTopology::Links::overlay(const RunningTransfers& transfers,
                                              std::span<const Route* const> others, const Route& slowed) {
  const auto [base, added] = checkpoints.try_emplace(
      {transfers[host_channel], transfers[disk_channel], transfers[checkpoint_channel]});
  if (added) {
    std::vector<const Route*> routes;
    for (const Background* checkpoint : base->first) add_routes(checkpoint, routes);
    base->second = map.overlay(routes);
  }
  return map.overlay(others, slowed, base->second);
}

Wiring StepTopology::wire(Folding& folding, const RunningTransfers& transfers,
                          std::span<const Route* const> others, const Route& slowed) {
  // Merging takes as long as wiring a few steps, so it does not pay for a placement that the job soon leaves.
  constexpr int wirings_before_merging = 6;
  if (wirings_++ == wirings_before_merging) merge_links(folding_);
  const bool is_slowed = !slowed.links.empty();
  const auto wire_on = [&](const LinkMap& map, const LinkMap::Overlay& overlay) {
    if (!overlay.routes.empty() || is_slowed || folding != folding_)
      folding = map.same_traffic(folding, overlay);
    return map.wiring(folding, overlay);
  };
  if (merged_) {
    const LinkMap::Overlay overlay = merged_->overlay(transfers, others, slowed);
    if (merged_->map.resolves(folding, overlay)) return wire_on(merged_->map, overlay);
  }
  // Slow nodes are anywhere, so the merged map would gain nothing by telling their pipelines apart.
  const bool may_recur = merged_ && !is_slowed && !others.empty();
  Wiring wiring = wire_on(full_.map, full_.overlay(transfers, others, slowed));
  if (!may_recur) return wiring;
  if (Folding finer = finer_than_both(folding, told_apart_); finer != told_apart_)
    merge_links(std::move(finer));
  return wiring;
}

}  // namespace elsim::inline step
