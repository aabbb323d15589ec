#pragma once

// Works out how much of an interrupted step can be kept, from the gradient sums that survive a failure.

#include "sim/base/time.hpp"
#include "sim/step/step_graph.hpp"

namespace elsim::inline step {

/// Records how many micro-batches each gradient sum includes, at every moment of a simulated step.
class Coverage {
 public:
  Coverage(const StepGraph& step, const Folding& folding, const std::vector<Seconds>& task_ends);

  /// Returns the smallest number of micro-batches that any worker's sum includes at `moment`.
  int on_workers(Time moment) const;
  /// Returns the first pipeline of the pipeline's class.
  int lead_of(int pipeline) const { return std::prev(leads_.upper_bound(pipeline))->second; }
  /// `copy` must belong to the first pipeline of a class.
  int on_holder(int copy, Time moment) const;

 private:
  struct Point {
    Time at{};
    int microbatches = 0;
    int copy = 0;
  };
  static int read(std::span<const Point> curve, Time moment);

  std::vector<Point> on_workers_;
  std::vector<Point> on_holders_;  // The curves of all copies, sorted by copy.
  std::map<int, int>
      leads_;  // The folding, with only the pipelines whose class is not that of the previous one.
};

/// Returns the point from which a step that stopped at `moment` can resume. The GPUs of the `emptied` nodes
/// have lost their gradient sums, and the hosts of the `replaced` nodes have lost their copies. Both lists
/// must be sorted.
StepStart resume_point(const Placement& placement, const ReplicationPlan& replication,
                       const Coverage& coverage, Time moment, const std::vector<int>& emptied,
                       const std::vector<int>& replaced);

}  // namespace elsim::inline step
