#pragma once

#include <vector>

#include "sim/layout/shard_map.hpp"

namespace elsim::transfer {

/// Assigns nodes as `assign_nodes` does, unless that would needlessly split tp or ep groups across NVLink
/// racks. In that case it first chooses a rack for each slot, and then minimizes the bytes moved within each
/// rack. Candidate n is in rack `racks[n]`.
std::vector<int> assign_in_groups(const Workload& workload, const Layout& layout, const ShardMap& held,
                                  const ShardMap& needed, const std::vector<int>& candidates,
                                  const std::vector<int>& racks);

}  // namespace elsim::transfer
