#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/layout/placement.hpp"
#include "sim/layout/replication_plan.hpp"
#include "sim/step/task_graph.hpp"

namespace elsim::inline step {

/// Where a step begins. One that a failure cut short skips the micro-batches that every gradient sum covers.
struct StepStart {
  int microbatch = 0;
  std::vector<int> refetch;  // copies whose holders hand the sum back to a replaced worker

  friend auto operator<=>(const StepStart&, const StepStart&) = default;
};

/// When this task ends, a gradient sum covers that many micro-batches.
struct Milestone {
  TaskId task = no_task;
  int microbatches = 0;
};

/// What the tasks do not show, summed over all GPUs.
struct StepTotals {
  Seconds busy;  // in passes and updates
  std::array<Bytes, traffic_kinds.size()> folded_bytes;
};

/// For each pipeline, the first of those that it is simulated as one with. Their flows take all their routes
/// at once.
using Folding = std::vector<int>;

/// All that a step depends on.
struct StepSpec {
  const Placement& placement;
  const ReplicationPlan& replication;
  const StepStart& start;
  const Folding& folding;
};

/// One training step of the whole job.
struct StepGraph {
  TaskGraph graph;
  TaskId update = no_task;  // every stage's update waits for it
  StepTotals totals;
  // Where gradients are sent:
  std::vector<std::vector<Milestone>> on_classes;
  std::vector<std::vector<Milestone>> on_holders;
  std::vector<int> holders_of_copy;  // which of those
};

/// Routes that `wiring` lacks are added to it, but for those of refetches.
StepGraph build_step(const StepSpec& spec, Wiring wiring = {});

}  // namespace elsim::inline step
