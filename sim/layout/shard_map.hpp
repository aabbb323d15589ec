#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/layout/tp_symmetry.hpp"

namespace elsim::inline layout {

enum class StateKind : std::uint8_t { weights, master, moments };
inline constexpr std::array state_kinds{StateKind::weights, StateKind::master, StateKind::moments};

/// The same piece [from, to) of each of some blocks, of one kind of state. ep and tp cut a block into equal
/// pieces and ZeRO cuts those again. Each bound is one division of integers, so equal bounds are equal
/// doubles.
struct Slice {
  StateKind kind = StateKind::weights;
  Part part = Part::dense;
  BlockRange blocks;
  double from = 0;
  double to = 1;

  friend auto operator<=>(const Slice&, const Slice&) = default;
};

struct Shard {
  Slice slice;
  Place place;

  friend auto operator<=>(const Shard&, const Shard&) = default;
};
using ShardMap = std::vector<Shard>;

Bytes size_of(const Workload& workload, const Slice& slice);
Bytes size_of(const Workload& workload, const ShardMap& shards);

/// For each of the worker's GPUs, the host of the one among `gpus` that it is paired with.
std::vector<Place> hosts_for(const Worker& worker, const std::vector<Place>& gpus);

/// What all GPUs hold while they train.
ShardMap live_shards(const Placement& placement, TpSymmetry symmetry = {});
/// What the holders' hosts keep of one worker.
ShardMap copy_shards(const Placement& placement, const ReplicationPlan& replication, const Copy& copy,
                     TpSymmetry symmetry = {});
/// What a worker puts in its own host's memory before it is sent.
ShardMap snapshot_shards(const Placement& placement, const ReplicationPlan& replication, const Worker& worker,
                         TpSymmetry symmetry = {});
/// Everything that stays in host memory once a version of the copies has committed.
ShardMap replicated_shards(const Placement& placement, const ReplicationPlan& replication,
                           TpSymmetry symmetry = {});

/// The real slice of the GPU that stands `offset` behind the first of its group.
Slice expanded(Slice slice, TpSymmetry symmetry, int offset);
Place expanded(Place place, int offset);
/// Holding i becomes those from i x width on.
ShardMap expanded(const ShardMap& shards, TpSymmetry symmetry);

/// What each GPU of a stage sends in one send of gradients.
struct GradientSends {
  Bytes sum;      // before the dp reduction: all of the gradient sum that it keeps
  Bytes reduced;  // in a step's last send: the shard that its holder updates

  Bytes largest(const Copy& copy, int microbatches) const {
    return copy.every < microbatches ? sum : reduced;
  }
};
GradientSends gradient_sends(const Placement& placement, const ReplicationPlan& replication, int stage);
/// What each GPU of the stage writes to a checkpoint: peers split what they have in common.
Bytes checkpoint_bytes(const Placement& placement, int stage);

}  // namespace elsim::inline layout
