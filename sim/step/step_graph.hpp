#pragma once

// Builds the task graph of one training step.

#include <array>
#include <map>
#include <vector>

#include "sim/layout/placement.hpp"
#include "sim/layout/replication_plan.hpp"
#include "sim/step/task_graph.hpp"

namespace elsim::inline step {

/// The point at which a step begins. A step that resumes after a failure skips the micro-batches that every
/// gradient sum already includes.
struct StepStart {
  int microbatch = 0;
  std::vector<int> refetch;  // The copies whose holders send the gradient sum back to a replaced worker.

  friend auto operator<=>(const StepStart&, const StepStart&) = default;
};

/// Records that a gradient sum includes `microbatches` micro-batches once `task` has ended.
struct Milestone {
  TaskId task = no_task;
  int microbatches = 0;
};

/// Groups pipelines that behave identically into classes, each of which is simulated once (folded). Entry p
/// is the first pipeline of p's class. A class's flows use the routes of all its pipelines at once.
using Folding = std::vector<int>;

/// The inputs that determine a step's task graph.
struct StepSpec {
  const Placement& placement;
  const ReplicationPlan& replication;
  const StepStart& start;
  const Folding& folding;
  Seconds
      holder_update;  // The result of `holder_update_time`, which is the same for all steps of a placement.
  /// Whether classes that differ only in their copies' routes may share the tasks of their passes. The step
  /// takes the same time, but only the first of those classes appears in its timeline.
  bool shares_passes = false;
};

/// Returns the time in which the holders of gradients run their optimizer updates.
Seconds holder_update_time(const Placement& placement, const ReplicationPlan& replication);

/// The task graph of one training step of the whole job.
struct StepGraph {
  TaskGraph graph;
  TaskId update = no_task;  // The task that every stage's optimizer update waits for.
  Seconds busy;             // Time spent in passes and updates, summed over all GPUs.
  /// Bytes of each kind of traffic that is not simulated as flows, summed over each stage's GPUs. See
  /// `InlineTraffic`.
  std::vector<std::array<Bytes, traffic_kinds.size()>> inlined_bytes;
  // The remaining fields are filled only if gradients are sent to holders. They list the milestones of the
  // gradient sums on each worker class and on each set of holders.
  std::vector<std::vector<Milestone>> on_classes;
  std::map<int, std::vector<Milestone>> on_holders;  // Keyed by the copies of each class's first pipeline.
};

/// Builds the step's graph. It reuses the routes in `wiring` and adds any that are missing, except for the
/// routes of refetches, which must already be there.
StepGraph build_step(const StepSpec& spec, Wiring wiring = {});

}  // namespace elsim::inline step
