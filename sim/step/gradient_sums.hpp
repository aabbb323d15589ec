#pragma once

#include "sim/layout/placement.hpp"
#include "sim/step/task_graph.hpp"

namespace elsim::inline step {

/// Adds the sums between stages that hold the same parameters without being dp peers: the two ends of a
/// pipeline with a tied embedding, and pipelines that are cut differently. `reduced` is, for each stage, the
/// task after which its gradient is final.
void add_gradient_sums(TaskGraph& graph, const Placement& placement, std::vector<TaskId>& reduced);

}  // namespace elsim::inline step
