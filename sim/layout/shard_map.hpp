#pragma once

// Which slices of the training state are stored where: on the GPUs, in snapshots and in backup copies.

#include <array>
#include <cstdint>
#include <vector>

#include "sim/layout/tp_symmetry.hpp"

namespace elsim::inline layout {

enum class StateKind : std::uint8_t { weights, master, moments };
inline constexpr std::array state_kinds{StateKind::weights, StateKind::master, StateKind::moments};

/// The fraction [from, to) of each block in a range, for one kind of state. ep and tp split a block into
/// equal pieces, and ZeRO splits those again. Each bound comes from a single division of two integers, so
/// equal bounds compare equal as doubles.
struct Slice {
  StateKind kind = StateKind::weights;
  Part part = Part::dense;
  BlockRange blocks;
  double from = 0;
  double to = 1;

  friend auto operator<=>(const Slice&, const Slice&) = default;
};

/// A slice of state and the place where it is stored.
struct Shard {
  Slice slice;
  Place place;

  friend auto operator<=>(const Shard&, const Shard&) = default;
};
using ShardMap = std::vector<Shard>;

Bytes size_of(const Workload& workload, const Slice& slice);
Bytes size_of(const Workload& workload, const ShardMap& shards);

/// Pairs each of the worker's GPUs with one of `gpus`, in order, and returns the hosts of the paired GPUs.
std::vector<Place> hosts_for(const Worker& worker, const std::vector<Place>& gpus);

/// Returns the shards that the GPUs hold while they train.
ShardMap live_shards(const Placement& placement, TpSymmetry symmetry = {});
/// Returns the shards that the holders keep for one copy.
ShardMap copy_shards(const Placement& placement, const ReplicationPlan& replication, const Copy& copy,
                     TpSymmetry symmetry = {});
/// Returns the shards that a worker writes to its own host's memory before they are sent to its holders.
ShardMap snapshot_shards(const Placement& placement, const ReplicationPlan& replication, const Worker& worker,
                         TpSymmetry symmetry = {});
/// Returns all shards that are kept once a version of the copies has committed: the holders' copies and, if
/// snapshots are taken, the workers' own snapshots.
ShardMap replicated_shards(const Placement& placement, const ReplicationPlan& replication,
                           TpSymmetry symmetry = {});

/// Converts a slice listed under `symmetry` to the actual slice of the GPU that is `offset` positions after
/// the first GPU of its group.
Slice expanded(Slice slice, TpSymmetry symmetry, int offset);
Place expanded(Place place, int offset);
/// Converts shards listed under `symmetry` to those of all GPUs. Shard i becomes the `width` shards that
/// start at index i x width.
ShardMap expanded(const ShardMap& shards, TpSymmetry symmetry);

/// The bytes that each GPU of a stage sends to a holder in one send of gradients.
struct GradientSends {
  Bytes sum;      // A send before the dp reduction carries the GPU's whole gradient sum.
  Bytes reduced;  // A step's last send carries only the shard that the holder updates.

  Bytes largest(const Copy& copy, int microbatches) const {
    return copy.every < microbatches ? sum : reduced;
  }
};
GradientSends gradient_sends(const Placement& placement, const ReplicationPlan& replication, int stage);
/// Returns the bytes that each GPU of the stage writes to a checkpoint. Replicas split the state that they
/// have in common, so it is written once.
Bytes checkpoint_bytes(const Placement& placement, int stage);

}  // namespace elsim::inline layout
