#include "sim/policy/policy.hpp"

namespace elsim::policy {

std::optional<Layout> most_promising(const Situation& situation) {
  std::optional<Layout> best = situation.fastest();
  if (!best || !situation.can_weigh()) return best;
  double most = situation.steps_ahead(*best);
  // No slower layout can gain more than this move costs.
  constexpr double negligible = 0.001;
  if (situation.most_steps_ahead(*best) <= most * (1 + negligible)) return best;
  for (const Layout& layout : situation.nearby()) {
    if (situation.most_steps_ahead(layout) <= most) continue;
    if (const double steps = situation.steps_ahead(layout); steps > most)
      std::tie(best, most) = std::pair(layout, steps);
  }
  return best;
}

ReplicationPlan Policy::replicate(const Placement& placement, std::vector<int> racks) const {
  const std::vector<int>& vacant = placement.layout().vacant;
  if (racks.empty() && vacant.empty()) return redundancy->replicate(placement);
  if (racks.empty()) racks = placement.fabric().racks();
  for (const int node : vacant) racks.insert(racks.begin() + node, racks[std::max(node - 1, 0)]);
  ReplicationPlan replication =
      redundancy->replicate(Placement(placement.workload(), placement.layout().whole(), std::move(racks)));
  std::erase_if(replication.copies, [&](const Copy& copy) {
    return placement.workers()[copy.worker].absent() || std::ranges::any_of(copy.holders, [&](Place gpu) {
             return std::ranges::binary_search(vacant, gpu.node);
           });
  });
  for (Copy& copy : replication.copies) {
    for (Place& gpu : copy.holders)
      gpu.node -= static_cast<int>(std::ranges::lower_bound(vacant, gpu.node) - vacant.begin());
  }
  return replication;
}

}  // namespace elsim::policy
