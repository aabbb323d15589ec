#pragma once

#include <vector>

#include "sim/step/stage_tasks.hpp"

namespace elsim::inline step {

/// Adds the sends of activations from each chunk to the next, and of their gradients back. Tensors are
/// resharded where the two stages differ. A worker keeps computing while it sends. As on a communicator's
/// stream, its sends go one at a time in the order of its schedule.
void add_activation_sends(TaskGraph& graph, const Placement& placement,
                          const std::vector<StageTasks>& stages);

}  // namespace elsim::inline step
