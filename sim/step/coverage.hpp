#pragma once

#include "sim/step/step_graph.hpp"
#include "sim/step/time.hpp"

namespace elsim::inline step {

/// How many micro-batches each gradient sum covers, at every moment of a simulated step.
class Coverage {
 public:
  Coverage(const StepGraph& step, const std::vector<Seconds>& task_ends);

  /// The fewest on any worker.
  int on_workers(Time moment) const;
  int on_holder(int copy, Time moment) const { return read(on_holders_[holders_of_copy_[copy]], moment); }

 private:
  using Curve = std::vector<std::pair<Time, int>>;
  static int read(const Curve& curve, Time moment);

  std::vector<Curve> on_classes_;
  std::vector<Curve> on_holders_;
  std::vector<int> holders_of_copy_;
};

/// Where a step that stopped at that moment can go on, once the GPUs of the `emptied` nodes (in order) have
/// lost their sums and the hosts of the `replaced` ones their copies.
StepStart resume_point(const Placement& placement, const ReplicationPlan& replication,
                       const Coverage& coverage, Time moment, const std::vector<int>& emptied,
                       const std::vector<int>& replaced);

}  // namespace elsim::inline step
