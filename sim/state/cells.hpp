#pragma once

#include <functional>
#include <vector>

#include "sim/layout/shard_map.hpp"

namespace elsim::state {

inline bool overlap(BlockRange a, BlockRange b) { return a.first < b.end && b.first < a.end; }
inline bool overlap(const Slice& a, const Slice& b) {
  return a.kind == b.kind && a.part == b.part && overlap(a.blocks, b.blocks) && a.from < b.to &&
         b.from < a.to;
}

/// A slice of the state that is small enough for every place (GPU, host or storage) to hold either all or
/// none of it, and to need either all or none of it.
struct Cell {
  Slice slice;
  Bytes size;
  std::vector<Place> holders;  // Places that hold the slice, sorted and without duplicates.
  std::vector<Place> needers;  // Places that need the slice, sorted and without duplicates.
};

/// Cuts the state at every boundary of every slice in `held` and `needed`, and visits each resulting cell
/// that some place needs.
void for_each_cell(const Workload& workload, const ShardMap& held, const ShardMap& needed,
                   const std::function<void(const Cell&)>& visit);

/// Returns those of the shards that are on GPUs.
ShardMap on_gpus(const ShardMap& shards);

/// Renumbers a placement's shards to cluster nodes: node i of the placement becomes `nodes[i]`.
ShardMap on_nodes(ShardMap shards, const std::vector<int>& nodes);

/// Returns shards that put the model's entire state at one place.
ShardMap whole_state(const Workload& workload, Place place);

}  // namespace elsim::state
