#pragma once

#include <vector>

#include "sim/step/stage_tasks.hpp"
#include "sim/step/step_graph.hpp"

namespace elsim::inline step {

/// The parts of a step that the gradient sends depend on.
struct SendContext {
  const Placement& placement;
  const ReplicationPlan& replication;
  const StepStart& start;
  const std::vector<StageTasks>& stages;
  const std::vector<TaskId>& reduced;  // For each stage, the task after which its gradient is final.
};

/// Adds the tasks of the `gradients` payload: each worker's sends to its holders, and the optimizer updates
/// that the holders run on their CPUs.
void add_gradient_sends(StepGraph& step, const SendContext& context);

}  // namespace elsim::inline step
