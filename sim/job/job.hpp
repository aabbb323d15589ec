#pragma once

#include "sim/job/outcome.hpp"
#include "sim/recovery/plan_cache.hpp"

namespace elsim::job {

/// Runs the job from its first step to its end, under the faults of that run. The policy's layout evaluator
/// must report no obstacle. With `record_events`, the outcome lists every incident, stop and decision.
Outcome run_job(recovery::PlanCache& plans, int run, bool record_events = true);

}  // namespace elsim::job
