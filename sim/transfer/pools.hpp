#pragma once

#include <optional>
#include <vector>

#include "sim/layout/shard_map.hpp"

namespace elsim::transfer {

/// Slots that need the same weights, and the candidates whose GPUs have just those. Places are numbered as
/// these lists are.
struct Pool {
  std::vector<int> slots;
  std::vector<int>
      candidates;   // with -1 in the gaps, where some are lacking and the others can stay in place
  ShardMap held;    // of the blocks that the slots need
  ShardMap needed;  // less those weights, which count the same for every pair
};

/// Splits an assignment where no best one can pair a slot with another pool's candidate. That is so if the
/// weights outweigh all that any candidate has of other pools' blocks, and no pool has candidates to spare
/// while another lacks some: undoing all such pairs then gains more than it loses.
std::optional<std::vector<Pool>> split_into_pools(const Workload& workload, const ShardMap& held,
                                                  const ShardMap& needed, int slots,
                                                  const std::vector<int>& candidates);

/// Whether they differ in nothing but which blocks they are about, and so in scale.
bool alike(const Workload& workload, const Pool& one, const Pool& other);

}  // namespace elsim::transfer
