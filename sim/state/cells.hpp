#pragma once

#include <functional>
#include <vector>

#include "sim/layout/shard_map.hpp"

namespace elsim::state {

inline bool overlap(BlockRange a, BlockRange b) { return a.first < b.end && b.first < a.end; }

/// A slice that each place holds whole or not at all, and needs whole or not at all.
struct Cell {
  Slice slice;
  Bytes size;
  std::vector<Place> holders;  // sorted, each once
  std::vector<Place> needers;  // the same
};

/// Cuts the state along every edge of every slice, and visits each cell that someone needs.
void for_each_cell(const Workload& workload, const ShardMap& held, const ShardMap& needed,
                   const std::function<void(const Cell&)>& visit);

/// The holdings of a placement whose node i is `nodes[i]` of the cluster.
ShardMap on_nodes(ShardMap shards, const std::vector<int>& nodes);

/// All the state there is, at one place.
ShardMap whole_state(const Workload& workload, Place place);

}  // namespace elsim::state
