#include "sim/policy/policy_spec.hpp"

namespace elsim::policy {

ReplicationPlan PolicySpec::replicate(const Placement& placement, std::vector<int> racks) const {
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
