#pragma once

#include <cstdint>
#include <limits>

namespace elsim::faults {

/// A random number generator that is cheap to create: SplitMix64 (Steele, Lea and Flood, 2014). Use it with
/// Boost's distributions, which give the same values on every platform, unlike the standard library's.
class RandomStream {
 public:
  using result_type = std::uint64_t;

  explicit RandomStream(std::uint64_t seed) : state_(mix(seed + golden_gamma)) {}

  /// Derives an independent stream from this stream and `key`.
  RandomStream of(std::int64_t key) const {
    return RandomStream(state_ ^ mix(static_cast<std::uint64_t>(key)));
  }

  result_type operator()() { return mix(state_ += golden_gamma); }
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }

 private:
  static constexpr std::uint64_t golden_gamma = 0x9e3779b97f4a7c15;

  static constexpr std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31U);
  }

  std::uint64_t state_;
};

}  // namespace elsim::faults
