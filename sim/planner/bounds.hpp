#pragma once

// Closed forms that a family's step is not expected to beat, however its layers are dealt.

#include <optional>

#include "sim/planner/forecast.hpp"

namespace elsim::planner {

/// With the work spread perfectly over the stages, and no traffic between them.
Seconds spread_bound(const SearchContext& context, const ParallelDegrees& degrees, Seconds per_sequence);
/// The same with whole layers. Nothing if the model refuses the shape of a stage.
std::optional<Seconds> layer_bound(SearchContext& context, const ParallelDegrees& degrees);
/// Adds the family's dp traffic, its update and the recomputation that it cannot do without to a layer bound.
/// Nothing if it has no chance to fit.
std::optional<Seconds> sharded_bound(SearchContext& context, const ParallelDegrees& degrees, Seconds bound);
/// Whether the average GPU has room for its state alone.
bool state_fits(const SearchContext& context, const ParallelDegrees& degrees);

}  // namespace elsim::planner
