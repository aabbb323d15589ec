#pragma once

#include "sim/transfer/transfer_plan.hpp"

namespace elsim::transfer {

/// How a move keeps within GPU memory. Activations and gradients are gone by then, so state has all of it but
/// what the runtime reserves.
struct Staging {
  /// Whether GPUs let go of old state before the move has ended. A failure in between then finds it gone.
  bool frees_early = false;
  /// Wave w carries every `waves`-th element of each transfer, from the w-th on. After each wave, senders
  /// free what they sent in it and do not keep.
  int waves = 1;
  /// What GPUs with too little room for that put away first, to be sent on from there: in their host's
  /// memory, or in storage if that is too small.
  TransferPlan parking;
};

/// Redirects the plan's transfers to where their senders park. What is `needed` must fit its GPUs.
Staging stage_transfers(const Workload& workload, const Fabric& fabric, const ShardMap& held,
                        const ShardMap& needed, TransferPlan& plan);

/// What a GPU has for state during a move.
Bytes room_for_state(const Workload& workload);

}  // namespace elsim::transfer
