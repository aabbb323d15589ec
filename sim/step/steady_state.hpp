#pragma once

#include "sim/step/step_simulator.hpp"

namespace elsim::inline step {

/// From one snapshot of the copies to the next; one step where none are taken.
struct SendCycle {
  Time duration{};
  std::int64_t steps = 1;

  Seconds per_step() const { return to_seconds(duration) / static_cast<double>(steps); }
};
SendCycle send_cycle(StepSimulator& simulator);

/// A checkpoint written beside otherwise plain steps.
struct Overlap {
  Time duration{};  // until it commits
  Time delay{};     // what it adds to those steps, the stall included
  Time stall{};     // for which training stands still
};
Overlap overlap_with_steps(StepSimulator& simulator, const InFlight& checkpoint);

}  // namespace elsim::inline step
