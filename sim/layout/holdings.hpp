#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/layout/mirror.hpp"

namespace elsim {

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

struct Holding {
  Slice slice;
  Place place;

  friend auto operator<=>(const Holding&, const Holding&) = default;
};
using Holdings = std::vector<Holding>;

Bytes size_of(const Workload& workload, const Slice& slice);
Bytes size_of(const Workload& workload, const Holdings& holdings);

/// For each of the worker's GPUs, the host of the one among `gpus` that it is paired with.
std::vector<Place> hosts_for(const Worker& worker, const std::vector<Place>& gpus);

/// What all GPUs hold while they train.
Holdings live_holdings(const Placement& placement, Mirror mirror = {});
/// What the holders' hosts keep of one worker.
Holdings copy_holdings(const Placement& placement, const Protection& protection, const Copy& copy,
                       Mirror mirror = {});
/// What a worker puts in its own host's memory before it is sent.
Holdings snapshot_holdings(const Placement& placement, const Protection& protection, const Worker& worker,
                           Mirror mirror = {});
/// Everything that stays in host memory once a version of the copies has committed.
Holdings protected_holdings(const Placement& placement, const Protection& protection, Mirror mirror = {});

/// The real slice of the GPU that stands `offset` behind the first of its group.
Slice unmirrored(Slice slice, Mirror mirror, int offset);
Place unmirrored(Place place, int offset);
/// Holding i becomes those from i x width on.
Holdings unmirrored(const Holdings& holdings, Mirror mirror);

/// What each GPU of a stage sends in one send of gradients.
struct GradientSends {
  Bytes sum;      // before the dp reduction: all of the gradient sum that it keeps
  Bytes reduced;  // in a step's last send: the shard that its holder updates

  Bytes largest(const Copy& copy, int microbatches) const {
    return copy.every < microbatches ? sum : reduced;
  }
};
GradientSends gradient_sends(const Placement& placement, const Protection& protection, int stage);
/// What each GPU of the stage writes to a checkpoint: peers split what they have in common.
Bytes checkpoint_bytes(const Placement& placement, int stage);

}  // namespace elsim
