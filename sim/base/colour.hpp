#pragma once

#include <cstdint>

namespace elsim::inline base {

/// A hash used in colour refinement. Pipelines or links have the same colour while nothing has distinguished
/// them.
using Colour = std::uint64_t;

/// Combines two colours with SplitMix64's finalizer. It mixes well enough for a sum of colours to identify a
/// multiset.
constexpr Colour mix(Colour a, Colour b) {
  Colour x = a * 0x9E3779B97F4A7C15U + b + 1;
  x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9U;
  x = (x ^ (x >> 27U)) * 0x94D049BB133111EBU;
  return x ^ (x >> 31U);
}

}  // namespace elsim::inline base
