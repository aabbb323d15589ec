#pragma once

#include <optional>

#include "sim/planner/forecast.hpp"

namespace elsim::planner {

struct Draft {
  LayoutCandidate candidate;
  Forecast forecast;
};

/// Deals the layers so that the slowest stage is as fast as memory allows. Nothing if they are far from
/// fitting.
std::optional<Draft> balanced_split(Forecaster& forecaster, const ParallelDegrees& degrees, int layers);

/// Moves the one layer between stages that helps most: first to fit, then to be faster. Returns whether any
/// does.
bool move_one_layer(Forecaster& forecaster, Draft& draft);

}  // namespace elsim::planner
