#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>

#include "sim/base/units.hpp"

namespace elsim::inline base {

/// A job's clock counts whole nanoseconds, so skipping n identical steps at once gives exactly the same time
/// as simulating them one by one.
using Time = std::chrono::nanoseconds;

/// The longest time that a run is simulated for: ten years.
inline constexpr Time longest_run = std::chrono::hours(24 * 3653);
/// A time after the end of any run, yet small enough that adding to it does not overflow.
inline constexpr Time never = 2 * longest_run;

inline Seconds to_seconds(Time time) { return {static_cast<double>(time.count()) / 1e9}; }
inline Time to_time(Seconds time) {
  return Time{std::llround(std::min(time, to_seconds(never)).value * 1e9)};
}

}  // namespace elsim::inline base
