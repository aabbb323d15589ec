#pragma once

#include <string>
#include <vector>

#include "sim/model/kernels.hpp"
#include "sim/scenario/presets.hpp"

namespace elsim::scenario {

/// Picks the fitted constants for a scenario's GPU generation and framework.
struct Calibration {
  const Constants& constants;
  std::string generation;
  std::string framework;

  /// Returns the generation's or the framework's own constant, or else that of the nearest that has one.
  double operator[](const std::string& name) const;
  Efficiency efficiency() const;
  /// Returns a note for each part of the scenario whose constants were fitted on other hardware or precision.
  std::vector<std::string> notes(const Training& training) const;
};

}  // namespace elsim::scenario
