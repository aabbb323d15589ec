#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>

#include "sim/state/shard_index.hpp"

namespace elsim::state {

/// The state after that many steps.
using Version = std::int64_t;

/// Nodes that have lost what they held, in order.
struct Damage {
  std::vector<int> gpus;
  std::vector<int> hosts;  // all are among the `gpus` too

  bool spares(Place place) const {
    return !std::ranges::binary_search(place.is_gpu() ? gpus : hosts, place.node);
  }
  friend auto operator<=>(const Damage&, const Damage&) = default;
};

/// What one placement put somewhere.
struct Snapshot {
  SharedShardMap shards;
  Version version = 0;
  Damage damage;
  std::shared_ptr<const std::vector<int>> nodes;   // what its nodes are called now, or -1; null if the same
  std::shared_ptr<const std::vector<bool>> there;  // by holding; null if all arrived

  /// The holding under its node's present number, if it is there and intact.
  std::optional<Shard> intact(int index) const;
  /// Appends those, or only the ones near `needed`.
  void collect(ShardMap& into, const ShardMap* needed = nullptr) const;
  /// The others, of a tier of the present placement.
  ShardMap absent() const;
  void expand();
  friend auto operator<=>(const Snapshot&, const Snapshot&) = default;
};

}  // namespace elsim::state
