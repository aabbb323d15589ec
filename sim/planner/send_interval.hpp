#pragma once

// Weighs the cost of redundant sends against the work that they save, for `send_every: best`.

#include <memory>

#include "sim/planner/job_spec.hpp"
#include "sim/policy/policy_spec.hpp"

namespace elsim::planner {

/// How often faults interrupt a job, per second.
struct InterruptionRates {
  double all = 0;
  double in_place =
      0;  // Those after which the same processes go on in the same layout, and so within a step.
};

/// Scripted faults count as if they came at random times. `step` is the time of a step in the layout.
InterruptionRates interruption_rates(const JobSpec& job, const policy::PolicySpec& policy,
                                     const Layout& layout, Seconds step);

/// Returns the policy's redundancy, with the interval that gives the most expected progress in the layout
/// that the job starts in. Other layouts keep its number of sends in a step, or of steps between sends. The
/// search takes place when copies are first placed.
std::shared_ptr<const policy::Redundancy> with_best_interval(const JobSpec& job,
                                                             const policy::PolicySpec& policy);

}  // namespace elsim::planner
