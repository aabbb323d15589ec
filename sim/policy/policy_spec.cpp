#include "sim/policy/policy_spec.hpp"

#include <fmt/format.h>

namespace elsim::policy {
namespace {

ReplicationPlan place_copies(const Redundancy* redundancy, const Placement& placement, std::vector<int> racks,
                             int variant) {
  const std::vector<int>& vacant = placement.layout().vacant;
  if (racks.empty() && vacant.empty()) return redundancy->variant(placement, variant);
  if (racks.empty()) racks = placement.fabric().racks();
  for (const int node : vacant) racks.insert(racks.begin() + node, racks[std::max(node - 1, 0)]);
  ReplicationPlan replication = redundancy->variant(
      Placement(placement.workload(), placement.layout().whole(), std::move(racks)), variant);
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

Software software_for(const PolicySpec& policy, const Placement& placement) {
  return policy.recovery.stack.software(job_size(placement.workload(), placement.layout()));
}

}  // namespace

ReplicationPlan PolicySpec::replicate(const Placement& placement, std::vector<int> racks, int variant) const {
  ReplicationPlan replication = place_copies(redundancy.get(), placement, std::move(racks), variant);
  if (!replication.copies.empty()) replication.software = software_for(*this, placement);
  return replication;
}

/// A node's copies are spread evenly around the job, so that they lie as far from it as they can. Nodes that
/// fail together are usually neighbours.
ReplicationPlan PolicySpec::place_tier(const Placement& placement, const TierOptions& tier) const {
  ReplicationPlan plan{.payload = Payload::state,
                       .is_tier = true,
                       .on_disk = tier.tier == state::Tier::disk,
                       .software = software_for(*this, placement)};
  const int nodes = placement.fabric().nodes();
  const int holders = std::min(tier.copies + 1, nodes);
  for (const Worker& worker : placement.workers()) {
    for (int number = 1; number < holders; ++number) {
      Copy& copy = plan.copies.emplace_back(Copy{placement.index(worker), worker.gpus, 1, number});
      for (Place& gpu : copy.holders) gpu.node = (gpu.node + number * (nodes / holders)) % nodes;
    }
  }
  return plan;
}

/// A host tier has room for one more version than it keeps, which is the one being written. A disk tier
/// passes each version through host memory.
CheckpointMemory PolicySpec::checkpoint_memory(const Placement& placement) const {
  CheckpointMemory memory{checkpointing->options().through_host()};
  for (TierOptions tier : checkpointing->options().node_tiers) {
    const bool in_host = tier.tier == state::Tier::host;
    if (!in_host) tier.copies = 0;
    const std::vector<Bytes> one = hosted_copies(placement, place_tier(placement, tier));
    memory.tiers.resize(one.size());
    for (std::size_t node = 0; node < one.size(); ++node)
      memory.tiers[node] += one[node] * static_cast<double>(in_host ? tier.keep + 1 : 1);
  }
  return memory;
}

std::optional<std::string> PolicySpec::disk_shortage(const Placement& placement) const {
  const std::vector<TierOptions>& tiers = checkpointing->options().node_tiers;
  if (tiers.empty() || tiers.back().tier != state::Tier::disk) return std::nullopt;
  const Bytes needed = std::ranges::max(hosted_copies(placement, place_tier(placement, tiers.back()))) *
                       static_cast<double>(tiers.back().keep + 1);
  const Bytes size = placement.workload().cluster.disk.size;
  if (needed <= size) return std::nullopt;
  return fmt::format("a node needs {} of disk, {} more than the {} there is", to_text(needed),
                     to_text(needed - size), to_text(size));
}

}  // namespace elsim::policy
