#pragma once

#include <cmath>

#include "sim/base/units.hpp"

namespace elsim::faults {

/// The training between checkpoints that loses the least time, when each costs `cost` and failures are
/// exponential. J. T. Daly's higher-order estimate, Future Generation Computer Systems 22 (2006).
inline Seconds daly_interval(Seconds cost, Seconds mtbf) {
  if (cost >= 2 * mtbf) return mtbf;
  const double ratio = cost / (2 * mtbf);
  return Seconds{std::sqrt(2 * cost.value * mtbf.value)} * (1 + std::sqrt(ratio) / 3 + ratio / 9) - cost;
}

}  // namespace elsim::faults
