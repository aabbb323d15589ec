#pragma once

// Checks for scenarios that are too large or too slow to simulate, although each of their values is valid.

#include "sim/planner/job_spec.hpp"
#include "sim/scenario/reader.hpp"

namespace elsim::scenario {

/// Rejects a step that has too many passes to hold in memory, or that a closed-form estimate shows to be
/// longer than the longest run. The spec's workload and layout, if the scenario states one, must already have
/// been read.
void check_step(const Value& scenario, const planner::JobSpec& spec);

/// Returns a simulated step time unchanged. Throws an InputError if it is longer than the longest run,
/// because the job's clock saturates on such times.
Seconds checked_step(Seconds step);

}  // namespace elsim::scenario
