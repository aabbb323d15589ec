#pragma once

// The cost of snapshots and checkpoints during failure-free training.

#include "sim/step/step_simulator.hpp"

namespace elsim::inline step {

/// The period from one snapshot of the copies to the next. It is a single step if no snapshots are taken.
struct SendCycle {
  Time duration{};
  std::int64_t steps = 1;

  Seconds per_step() const { return to_seconds(duration) / static_cast<double>(steps); }
};
/// Returns the transfer of the state to all of the plan's holders.
InFlight begin_all_copies(StepSimulator& simulator, const ReplicationPlan& replication);
/// As `begin_all_copies`, but the transfer is idle if the plan takes no snapshots.
InFlight begin_snapshot(StepSimulator& simulator, const ReplicationPlan& replication);
/// `every_steps` is as in `ReplicationPlan`.
SendCycle send_cycle(StepSimulator& simulator, const InFlight& snapshot, int every_steps);
/// Returns the cycle under the simulator's own plan.
SendCycle send_cycle(StepSimulator& simulator);

/// The cost of writing a checkpoint during steps that have no other background transfer.
struct Overlap {
  Time duration{};  // Time until the checkpoint commits.
  Time delay{};     // Time that the checkpoint adds to the steps, including the stall.
  Time stall{};     // Time for which training is stopped.
};
Overlap overlap_with_steps(StepSimulator& simulator, const InFlight& checkpoint, Channel channel);

}  // namespace elsim::inline step
