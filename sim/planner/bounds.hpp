#pragma once

// Closed-form estimates of the best step time that a ParallelDegrees can reach, however its layers are split
// over the stages. The search treats them as lower bounds, although they are heuristic and not proven.

#include <optional>

#include "sim/planner/forecast.hpp"

namespace elsim::planner {

/// Returns a bound that assumes perfectly balanced stages and no traffic between them. `per_sequence` is the
/// time of one sequence through the whole model.
Seconds spread_bound(const SearchContext& context, const ParallelDegrees& degrees, Seconds per_sequence);
/// Returns a tighter bound, in which each stage gets a whole number of layers. Returns nothing if the model
/// rejects the shape of a stage.
std::optional<Seconds> layer_bound(SearchContext& context, const ParallelDegrees& degrees);
/// Tightens a `layer_bound` by adding the dp traffic, the optimizer update and any unavoidable recomputation.
/// Returns nothing if no layout with these degrees is likely to fit in memory.
std::optional<Seconds> sharded_bound(SearchContext& context, const ParallelDegrees& degrees, Seconds bound);
/// Returns whether the average GPU has room for its weights, gradients and optimizer state, ignoring
/// activations.
bool state_fits(const SearchContext& context, const ParallelDegrees& degrees);

}  // namespace elsim::planner
