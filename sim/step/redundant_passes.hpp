#pragma once

#include "sim/step/stage_tasks.hpp"

namespace elsim::inline step {

/// Adds the work of holders that keep copies on their GPUs. A holder repeats each of its source's forward
/// passes, in a pipeline bubble if there is one and at the latest before its own backward pass of that
/// micro-batch. It also repeats the source's optimizer update.
void add_redundant_passes(StepGraph& step, const StepSpec& spec, const std::vector<StageTasks>& stages,
                          PassTimer& timer);

}  // namespace elsim::inline step
