#pragma once

#include <optional>
#include <string>
#include <vector>

namespace elsim::validate {

/// A figure about recovery that is known independently of the simulator, and the simulator's result for it.
struct RecoveryCheck {
  std::string group;
  std::string name;
  double expected = 0;
  double simulated = 0;
  /// The allowed relative error. It is empty where inputs had to be assumed, so that no match is required.
  std::optional<double> tolerance;

  double error() const { return simulated / expected - 1; }
};

/// Checks the simulator against exact counts, a closed form and published experiments. The scenarios are in
/// presets/checks.
std::vector<RecoveryCheck> check_recoveries();

}  // namespace elsim::validate
