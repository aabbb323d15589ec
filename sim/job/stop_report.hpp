#pragma once

// Enters in a run's outcome what is reported about it, and has no effect on its course.

#include "sim/job/run_context.hpp"
#include "sim/job/training_period.hpp"

namespace elsim::job {

/// Returns the training time between the tier's periodic checkpoints, if it has any.
std::optional<Seconds> checkpoint_every(const recovery::Configuration& configuration, state::Tier tier);

/// Notes whether a period of training ran unprotected, at a reduced batch or in a faster layout. It began at
/// the mark `before`.
void note_conditions(RunContext& run, const TrainingPeriod& period, const Mark& before, Time elapsed);

/// A scripted failure could as well have come at any time between two of the versions that it goes back to.
/// This notes how much the lost work would vary with that time.
void note_luck(RunContext& run, const recovery::Configuration& configuration,
               const state::RestorePoint& restore);

/// Records how the present stop ends. The allocation has just moved, and has taken in the `added` nodes.
void record_result(RunContext& run, const recovery::RecoveryPlan& plan, std::vector<int> added,
                   int microbatch);

}  // namespace elsim::job
