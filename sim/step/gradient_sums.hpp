#pragma once

#include "sim/layout/placement.hpp"
#include "sim/step/task_graph.hpp"

namespace elsim::inline step {

/// Adds the gradient reductions between stages that hold the same parameters but are not dp peers: the two
/// ends of a pipeline with a tied embedding, and the stages of different pipeline entries. `reduced` holds,
/// for each stage, the task after which its gradient is final, and is updated in place.
void add_gradient_sums(TaskGraph& graph, const Placement& placement, std::vector<TaskId>& reduced);

}  // namespace elsim::inline step
