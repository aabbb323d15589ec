#pragma once

#include <vector>

#include "sim/layout/shard_map.hpp"

namespace elsim::transfer {

/// As `assign_nodes`, unless that would split tp or ep groups over NVLink racks where they need not be. Each
/// place then gets its rack first, and the fewest bytes move within that choice. Candidate n stands in rack
/// `racks[n]`.
std::vector<int> assign_in_groups(const Workload& workload, const Layout& layout, const ShardMap& held,
                                  const ShardMap& needed, const std::vector<int>& candidates,
                                  const std::vector<int>& racks);

}  // namespace elsim::transfer
