#pragma once

#include <optional>

#include "sim/planner/forecast.hpp"

namespace elsim::planner {

/// A layout candidate with its layers assigned, and its forecast.
struct Draft {
  LayoutCandidate candidate;
  Forecast forecast;
};

/// Splits the layers over the stages so that the slowest stage is as fast as memory allows. Returns nothing
/// if the layers are far from fitting.
std::optional<Draft> balanced_split(Forecaster& forecaster, const ParallelDegrees& degrees, int layers);

/// Applies the best move of one layer between two stages. Reducing the memory shortfall comes first, and step
/// time second. Returns whether any move helped.
bool move_one_layer(Forecaster& forecaster, Draft& draft);

}  // namespace elsim::planner
