#pragma once

#include <optional>
#include <string>
#include <vector>

namespace elsim::validate {

/// A figure of recovery from outside the simulator, beside what it gives.
struct RecoveryCheck {
  std::string group;
  std::string name;
  double expected = 0;
  double simulated = 0;
  /// How far apart they may be, as a share. Nothing where inputs had to be assumed, so that neither has to
  /// match.
  std::optional<double> tolerance;

  double error() const { return simulated / expected - 1; }
};

/// Counts, a closed form and published experiments. The scenarios behind them are in presets/checks.
std::vector<RecoveryCheck> check_recoveries();

}  // namespace elsim::validate
