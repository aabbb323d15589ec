#pragma once

#include <vector>

#include "sim/step/stage_tasks.hpp"
#include "sim/step/step_graph.hpp"

namespace elsim::inline step {

/// The step that the sends attach to.
struct SendContext {
  const Placement& placement;
  const ReplicationPlan& replication;
  const StepStart& start;
  const std::vector<StageTasks>& stages;
  const std::vector<TaskId>& reduced;  // by stage: its gradient is final
};

/// Adds the `gradients` payload: each worker's sends to its holders, and the holders' updates on their CPUs.
void add_gradient_sends(StepGraph& step, const SendContext& context);

}  // namespace elsim::inline step
