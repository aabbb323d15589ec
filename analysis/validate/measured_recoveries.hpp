#pragma once

// The measured stalls, saves, loads, moves and restarts in presets/measured/recoveries.yaml.

#include <optional>
#include <string>
#include <vector>

#include "sim/scenario/scenario.hpp"

namespace elsim::validate {

struct MeasuredRecovery {
  std::string id;
  std::string source;
  std::string quantity;
  std::string stack;
  Seconds time;
  int nodes = 1;  // of its job
  bool is_fitted = true;
  scenario::Node setup;  // its entry in the file
};

std::vector<MeasuredRecovery> measured_recoveries();

/// Simulates the measurement. A `stack` or a `storage`, given as YAML, replaces the fitted one.
Seconds predict(const MeasuredRecovery& measured, const std::optional<std::string>& stack = {},
                const std::string& storage = "typical");

/// Returns the median of the factors by which the ratios, which must be positive, differ from 1.
double median_factor(std::vector<double> ratios);

}  // namespace elsim::validate
