#pragma once

#include <vector>

#include "sim/layout/shard_map.hpp"

namespace elsim::transfer {

/// Gives each of a placement's `slots` nodes one of the candidates, so that as few bytes as possible have to
/// enter a node. Where that ties, candidates keep their order. `needed` is in the placement's node numbers.
std::vector<int> assign_nodes(const Workload& workload, const ShardMap& held, const ShardMap& needed,
                              int slots, const std::vector<int>& candidates);

/// What enters nodes under the best of all assignments.
Bytes least_bytes(const Workload& workload, const ShardMap& held, const ShardMap& needed, int slots,
                  const std::vector<int>& candidates);

/// For an unchanged layout: nodes that are still candidates stay where they are, and others fill the gaps.
std::vector<int> fill_gaps(std::vector<int> nodes, const std::vector<int>& candidates);

}  // namespace elsim::transfer
