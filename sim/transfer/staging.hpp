#pragma once

#include "sim/transfer/transfer_plan.hpp"

namespace elsim::transfer {

/// Describes how a move stays within GPU memory. Activations and gradients are freed before a move, so state
/// may use all the memory that the runtime does not reserve.
struct Staging {
  /// Whether GPUs free old state before the move ends. If they do, a failure during the move cannot fall back
  /// on that state.
  bool frees_early = false;
  /// Number of waves in which the move runs. Wave w carries every `waves`-th element of each transfer,
  /// starting at element w. After each wave, senders free what they have sent and no longer need.
  int waves = 1;
  /// Transfers that run before the first wave. A GPU with too little free memory even for waves parks its
  /// outgoing state in host memory, or in storage if the host is too small, and the state is sent on from
  /// there.
  TransferPlan parking;
};

/// Works out the staging for a plan, and changes the source of each parked transfer to the place where it is
/// parked. The shards in `needed` must fit on their GPUs.
Staging stage_transfers(const Workload& workload, const Fabric& fabric, const ShardMap& held,
                        const ShardMap& needed, TransferPlan& plan);

/// Returns the memory that one GPU has for state during a move.
Bytes room_for_state(const Workload& workload);

}  // namespace elsim::transfer
