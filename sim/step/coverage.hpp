#pragma once

// Works out how much of an interrupted step can be kept, from the gradient sums that survive a failure.

#include "sim/base/time.hpp"
#include "sim/step/step_graph.hpp"

namespace elsim::inline step {

/// Records how many micro-batches each gradient sum includes, at every moment of a simulated step.
class Coverage {
 public:
  Coverage(const StepGraph& step, const std::vector<Seconds>& task_ends);

  /// Returns the smallest number of micro-batches that any worker's sum includes at `moment`.
  int on_workers(Time moment) const;
  int on_holder(int copy, Time moment) const { return read(on_holders_[holders_of_copy_[copy]], moment); }

 private:
  using Curve = std::vector<std::pair<Time, int>>;
  static int read(const Curve& curve, Time moment);

  std::vector<Curve> on_classes_;
  std::vector<Curve> on_holders_;
  std::vector<int> holders_of_copy_;
};

/// Returns the point from which a step that stopped at `moment` can resume. The GPUs of the `emptied` nodes
/// have lost their gradient sums, and the hosts of the `replaced` nodes have lost their copies. Both lists
/// must be sorted.
StepStart resume_point(const Placement& placement, const ReplicationPlan& replication,
                       const Coverage& coverage, Time moment, const std::vector<int>& emptied,
                       const std::vector<int>& replaced);

}  // namespace elsim::inline step
