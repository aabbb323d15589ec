#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "sim/state/shard_index.hpp"

namespace elsim::state {

/// The training state after this many steps.
using Version = std::int64_t;

/// The levels at which state is kept, from the nearest to the furthest. Each outlives more than the one
/// before.
enum class Tier : std::uint8_t { gpu, host, disk, storage };

/// The nodes that have lost what they held, as sorted lists.
struct Damage {
  std::vector<int> gpus;   // nodes that lost their GPU memory
  std::vector<int> hosts;  // those of them that lost their host memory and their disk too

  bool spares(Place place) const {
    return !std::ranges::binary_search(place.is_gpu() ? gpus : hosts, place.node);
  }
  friend auto operator<=>(const Damage&, const Damage&) = default;
};

/// A search for the holders of a few shards. Thousands of replicas may hold the same slice, so it finds only
/// the first of them, which are more than transfers would use, and those on the nodes that are nearby.
struct HolderSearch {
  const ShardMap* needed = nullptr;  // If it is null, the search finds all shards.
  /// Without it, the search only asks whether the shards survive, and finds one holder of each slice.
  std::function<bool(int node)> is_nearby;
};

/// One version of the state, as one placement stored it in one tier.
struct Snapshot {
  SharedShardMap shards;  // null in shared storage, which holds all of the state, and for an empty snapshot
  Version version = 0;
  Tier tier = Tier::gpu;
  Damage damage;
  std::int64_t age = 0;  // the number of checkpoints that its tier has committed since
  /// The present number of each node in `shards`, or -1 if it has left the job. Null if no number has
  /// changed.
  std::shared_ptr<const std::vector<int>> nodes;
  /// Whether each shard has arrived. Null if all have.
  std::shared_ptr<const std::vector<bool>> arrived;

  /// Returns the shard at that index under its node's present number, unless it was lost or never arrived.
  std::optional<Shard> intact(int index) const;
  /// Appends the intact shards that the search finds.
  void collect(ShardMap& into, const HolderSearch& search = {}) const;
  /// Returns the shards that were lost or never arrived. The snapshot must be of the present placement.
  ShardMap absent() const;
  /// Gives up the tp symmetry, so that each GPU has shards of its own.
  void expand();
  friend auto operator<=>(const Snapshot&, const Snapshot&) = default;
};

}  // namespace elsim::state
