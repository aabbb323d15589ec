#pragma once

#include "sim/job/timeline.hpp"

namespace elsim::job {

/// The objects of one run that exist before its job starts.
struct RunContext {
  RunContext(recovery::PlanCache& cache, const Layout& layout, int run, Detail detail)
      : plans(cache),
        spec(cache.spec()),
        first_layout(layout),
        injector(spec, spec.workload.cluster, run, to_time(cache.policy().recovery.link_timeout)),
        allocation(plans, injector, layout),
        timeline(spec, cache.policy().recovery, injector, allocation, outcome, detail) {}

  recovery::PlanCache& plans;
  const planner::JobSpec& spec;
  const Layout& first_layout;
  Outcome outcome;
  faults::FaultInjector injector;
  Allocation allocation;
  Timeline timeline;
};

}  // namespace elsim::job
