#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>

#include "sim/base/units.hpp"

namespace elsim::inline step {

/// A job's clock counts whole nanoseconds, so a jump over n steps lands exactly where n steps would.
using Time = std::chrono::nanoseconds;

/// No run is simulated for longer.
inline constexpr Time longest_run = std::chrono::hours(24 * 3653);
/// Later than any run ends, and small enough to add to.
inline constexpr Time never = 2 * longest_run;

inline Seconds to_seconds(Time time) { return {static_cast<double>(time.count()) / 1e9}; }
inline Time to_time(Seconds time) {
  return Time{std::llround(std::min(time, to_seconds(never)).value * 1e9)};
}

}  // namespace elsim::inline step
