#pragma once

#include "sim/step/stage_tasks.hpp"

namespace elsim::inline step {

/// Adds what holders compute for copies on their GPUs: each forward pass of the source, in a bubble where
/// there is one and at the latest before their own backward pass of that micro-batch, and its update.
void add_redundant_passes(StepGraph& step, const StepSpec& spec, const std::vector<StageTasks>& stages,
                          PassTimer& timer);

}  // namespace elsim::inline step
