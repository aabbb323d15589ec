// A local search among layouts that relies on simulations alone. It finds what the forecasts misjudge.

#pragma once

#include <optional>
#include <vector>

#include "sim/planner/forecast.hpp"

namespace elsim::planner {

/// A layout candidate, and its simulated step time.
struct Timed {
  LayoutCandidate candidate;
  Seconds step;
};

/// Simulates the layouts that differ by one change from the fastest of `starts`, then those around the next
/// fastest layout that it knows, and so on until it has simulated `passes` passes. Returns the best layout if
/// it beats all of `starts`.
std::optional<RankedLayout> descend(const SearchContext& context, const Trial& trial,
                                    const std::vector<Timed>& starts, double passes);

}  // namespace elsim::planner
