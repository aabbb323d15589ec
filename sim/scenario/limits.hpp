#pragma once

// What is too large or too slow to simulate, though each value of it is valid.

#include "sim/planner/job_spec.hpp"
#include "sim/scenario/reader.hpp"

namespace elsim::scenario {

/// Refuses a step that has too many passes to hold in memory, or that closed forms show to outlast any run.
/// The workload and the layout must be there.
void check_step(const Value& scenario, const planner::JobSpec& spec);

/// A simulated step's time. Throws an InputError if it outlasts any run, since the clock stops counting.
Seconds checked_step(Seconds step);

}  // namespace elsim::scenario
