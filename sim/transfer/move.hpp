#pragma once

#include <vector>

#include "sim/step/step_simulator.hpp"
#include "sim/transfer/staging.hpp"
#include "sim/transfer/transfer_plan.hpp"

namespace elsim::transfer {

/// A move of training state from where it is held to where it is needed: its transfers and their cost.
struct Move {
  TransferPlan plan;
  Staging staging;
  Seconds
      time;  // Time simulated on an otherwise idle cluster, including staging and the software's fixed cost.
  Bytes bytes;                      // Bytes that enter nodes from other nodes or from storage.
  Bytes storage_bytes;              // The part of `bytes` that is read from storage.
  std::vector<int> senders;         // The nodes that the move reads from, sorted.
  bool depends_on_storage = false;  // Whether this plan, or one that lost to it, reads from storage.
};

/// Plans a move and simulates its time. Places use the fabric's node numbers. `needed` may cover just a few
/// empty nodes, and `held` just the slices that overlap it. If both use tp symmetry, the fabric must have the
/// symmetry's width, and the plan uses that symmetry too. Receivers forward state from live memory to each
/// other if that is faster than sending it to each of them.
Move plan_move(const Workload& workload, const Fabric& fabric, const ShardMap& held, const ShardMap& needed,
               Fidelity fidelity = Fidelity::jump, Load load = Load::once);

/// Returns the plan's transfers as a background transfer. The fabric and the plan must not use tp symmetry.
Background in_background(const Fabric& fabric, const TransferPlan& plan);

/// Returns a lower bound on the time of any plan that reads from the same kinds of source. The bound is the
/// longest time needed by the bytes that must cross a receiver's links, a sole sender's links, PCIe or the
/// storage link. It plans and simulates nothing.
Seconds least_move_time(const Workload& workload, const Fabric& fabric, const ShardMap& held,
                        const ShardMap& needed, Load load = Load::once);

}  // namespace elsim::transfer
