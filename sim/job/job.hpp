#pragma once

#include "sim/job/outcome.hpp"
#include "sim/recovery/plan_cache.hpp"

namespace elsim::job {

/// Runs the job from its first step to its end, under the faults of that run. The policy's layout evaluator
/// must report no obstacle.
Outcome run_job(recovery::PlanCache& plans, int run, Detail detail = Detail::run_log);

}  // namespace elsim::job
