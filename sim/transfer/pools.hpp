#pragma once

// Splits the assignment of nodes to slots (see assignment.hpp) into smaller, independent problems.

#include <optional>
#include <vector>

#include "sim/layout/shard_map.hpp"

namespace elsim::transfer {

/// A set of slots that need the same weights, and the candidates whose GPUs hold exactly those weights. Node
/// numbers in `needed` are indices into `slots`, and those in `held` are indices into `candidates`.
struct Pool {
  std::vector<int> slots;
  /// If the pool has too few candidates and they can all keep their slots, -1 marks the open slots.
  std::vector<int> candidates;
  ShardMap held;    // The candidates' optimizer state for the blocks that the slots need.
  ShardMap needed;  // What the slots need, except the weights, which count equally for every pair.
};

/// Splits an assignment problem into pools, or returns nothing if an optimal assignment might pair a slot
/// with a candidate from outside its pool. The split is safe if each pool's weights are larger than all that
/// any candidate holds of other pools' blocks, and no pool has spare candidates while another has too few.
/// Undoing all cross-pool pairs then saves more bytes than it costs.
std::optional<std::vector<Pool>> split_into_pools(const Workload& workload, const ShardMap& held,
                                                  const ShardMap& needed, int slots,
                                                  const std::vector<int>& candidates);

/// Returns whether two pools differ only in which blocks they cover, and hence in scale, so that one matching
/// solves both.
bool alike(const Workload& workload, const Pool& one, const Pool& other);

}  // namespace elsim::transfer
