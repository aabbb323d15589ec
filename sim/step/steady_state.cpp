#include "sim/step/steady_state.hpp"

#include <algorithm>

namespace elsim::inline step {
namespace {

/// Simulates consecutive steps while one background transfer runs.
struct Walk {
  Channel channel;
  Backlog backlog;
  Time now{};
  std::int64_t steps = 0;
  Time committed = never;

  /// Runs steps until `most` are done or, if `most` is 0, until the transfer has ended.
  void run_steps(StepSimulator& simulator, std::int64_t most) {
    while (now < longest_run && (most > 0 ? steps < most : !backlog[channel].idle())) {
      const StepResult step_result = simulator.step(backlog);
      // Identical steps are taken together, up to the number asked for and the end of the longest run.
      const std::int64_t count = std::min({step_result.repeats, most > 0 ? most - steps : step_result.repeats,
                                           longest_run / step_result.duration + 1});
      if (const std::optional<Time> at = step_result.commits[channel]) committed = now + *at;
      backlog = extrapolate(backlog, step_result.backlog, count);
      now += step_result.duration * count;
      steps += count;
    }
  }
};

}  // namespace

InFlight begin_all_copies(StepSimulator& simulator, const ReplicationPlan& replication) {
  const Placement& placement = simulator.lean_placement();
  return simulator.begin(copy_transfer(placement, replication, all_copies(placement, replication)));
}

InFlight begin_snapshot(StepSimulator& simulator, const ReplicationPlan& replication) {
  return replication.takes_snapshots() ? begin_all_copies(simulator, replication) : InFlight{};
}

SendCycle send_cycle(StepSimulator& simulator) {
  const ReplicationPlan& replication = simulator.replication();
  return send_cycle(simulator, begin_snapshot(simulator, replication), replication.every_steps);
}

SendCycle send_cycle(StepSimulator& simulator, const InFlight& snapshot, int every_steps) {
  if (snapshot.idle()) return {simulator.step().duration, 1};
  Walk walk{copy_channel};
  walk.backlog[copy_channel] = snapshot;
  walk.run_steps(simulator, every_steps);
  // If the copies have not arrived when the next snapshot is due, training waits for them.
  const Time wait =
      walk.backlog[copy_channel].idle() ? Time{} : simulator.wait(walk.backlog, copy_channel).duration;
  return {walk.now + wait, walk.steps};
}

Overlap overlap_with_steps(StepSimulator& simulator, const InFlight& checkpoint, Channel channel) {
  Walk walk{channel};
  walk.backlog[channel] = checkpoint;
  Time stall{};
  if (simulator.stalls(checkpoint)) {
    const StepResult wait = simulator.wait(walk.backlog, channel);
    if (wait.backlog[channel].idle()) return {wait.duration, wait.duration, wait.duration};
    walk.backlog = wait.backlog;
    walk.now = stall = wait.duration;
  }
  walk.run_steps(simulator, 0);
  return {walk.committed, std::max(walk.now - simulator.step().duration * walk.steps, stall), stall};
}

}  // namespace elsim::inline step
