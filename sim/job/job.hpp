#pragma once

#include "sim/job/outcome.hpp"
#include "sim/job/plan_cache.hpp"

namespace elsim::job {

/// Runs the job from its first step to its end, under the history of that run. The strategy must have no
/// obstacle. Unless the run is `record_events`, the outcome lists only its last incident and reconfiguration.
Outcome run_job(PlanCache& plans, int run, bool record_events = true);

}  // namespace elsim::job
