#pragma once

// Distinct types for seconds, bytes and bandwidth, so that the compiler rejects mixed-up units.

#include <compare>
#include <string>

namespace elsim::inline base {

/// A number with a unit. It can be added to and compared with quantities of the same unit only.
template <class Unit>
struct Quantity {
  double value = 0;

  constexpr Quantity& operator+=(Quantity other) {
    value += other.value;
    return *this;
  }
  friend constexpr auto operator<=>(Quantity, Quantity) = default;
  // GCC turns each comparison that is derived from `<=>` into three branches, and these into none or one.
  friend constexpr bool operator<(Quantity a, Quantity b) { return a.value < b.value; }
  friend constexpr bool operator>(Quantity a, Quantity b) { return a.value > b.value; }
  friend constexpr bool operator<=(Quantity a, Quantity b) { return a.value <= b.value; }
  friend constexpr bool operator>=(Quantity a, Quantity b) { return a.value >= b.value; }
  friend constexpr Quantity operator+(Quantity a, Quantity b) { return {a.value + b.value}; }
  friend constexpr Quantity operator-(Quantity a, Quantity b) { return {a.value - b.value}; }
  friend constexpr Quantity operator*(Quantity a, double factor) { return {a.value * factor}; }
  friend constexpr Quantity operator*(double factor, Quantity a) { return {a.value * factor}; }
  friend constexpr Quantity operator/(Quantity a, double divisor) { return {a.value / divisor}; }
  friend constexpr double operator/(Quantity a, Quantity b) { return a.value / b.value; }
};

using Seconds = Quantity<struct SecondsUnit>;
using Bytes = Quantity<struct BytesUnit>;
using Bandwidth = Quantity<struct BytesPerSecondUnit>;

constexpr Seconds operator/(Bytes bytes, Bandwidth rate) { return {bytes.value / rate.value}; }

/// Formats a quantity with about three significant digits and a unit: "4.2 ms", "1.5 h", "17.2 GB".
std::string to_text(Seconds time);
std::string to_text(Bytes bytes);

}  // namespace elsim::inline base
