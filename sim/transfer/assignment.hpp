#pragma once

// Chooses which cluster node takes each slot of a new layout. A slot is a node position in the placement, and
// a candidate is a cluster node that is available to fill one.

#include <vector>

#include "sim/layout/shard_map.hpp"

namespace elsim::transfer {

/// Returns a candidate for each of the `slots` slots, chosen so that as few bytes as possible have to enter
/// nodes. On a tie, the candidates keep their order. `needed` uses slot numbers as its node numbers.
std::vector<int> assign_nodes(const Workload& workload, const ShardMap& held, const ShardMap& needed,
                              int slots, const std::vector<int>& candidates);

/// Returns the bytes that must enter nodes under the best possible assignment.
Bytes least_bytes(const Workload& workload, const ShardMap& held, const ShardMap& needed, int slots,
                  const std::vector<int>& candidates);

/// Assigns nodes for an unchanged layout: nodes that are still candidates keep their slots, and unused
/// candidates fill the other slots. A slot is -1 if no candidate is left for it.
std::vector<int> fill_gaps(std::vector<int> nodes, const std::vector<int>& candidates);

/// Assigns nodes as `assign_nodes` does, unless that would needlessly split tp or ep groups across NVLink
/// racks. In that case it first chooses a rack for each slot, and then minimizes the bytes moved within each
/// rack. Candidate n is in rack `racks[n]`.
std::vector<int> assign_in_groups(const Workload& workload, const Layout& layout, const ShardMap& held,
                                  const ShardMap& needed, const std::vector<int>& candidates,
                                  const std::vector<int>& racks);

}  // namespace elsim::transfer
