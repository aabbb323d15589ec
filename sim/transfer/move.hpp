#pragma once

#include <vector>

#include "sim/step/step_simulator.hpp"
#include "sim/transfer/staging.hpp"
#include "sim/transfer/transfer_plan.hpp"

namespace elsim::transfer {

/// The way from what is held to what is needed, and what it costs.
struct Move {
  TransferPlan plan;
  Staging staging;
  Seconds time;              // simulated on an otherwise idle cluster, staging included
  Bytes bytes;               // that enter nodes from outside
  Bytes storage_bytes;       // the part of them that is read from storage
  std::vector<int> senders;  // the nodes that it reads from, sorted
};

/// Places are in the fabric's node numbers. `needed` may be that of a few empty nodes alone, and `held` only
/// the slices that overlap it. Where both are mirrored, the fabric has the mirror's width, and so has the
/// plan. Receivers pass on what comes from live memory if that is faster than having it sent to each.
Move plan_move(const Workload& workload, const Fabric& fabric, const ShardMap& held, const ShardMap& needed,
               Fidelity fidelity = Fidelity::jump, Load load = Load::once);

/// No plan that reads from the same kinds of source is faster. It is the longest that the bytes take which
/// must pass a receiver's links, those of a sole sender, PCIe or storage. Nothing is planned or simulated.
Seconds least_move_time(const Workload& workload, const Fabric& fabric, const ShardMap& held,
                        const ShardMap& needed, Load load = Load::once);

}  // namespace elsim::transfer
