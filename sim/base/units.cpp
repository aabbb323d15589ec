#include "sim/base/units.hpp"

#include <cmath>
#include <initializer_list>

#include <fmt/format.h>

namespace elsim::inline base {
namespace {

/// A unit that values can be printed in.
struct Scale {
  double from;  // The smallest magnitude that is shown in this unit.
  double size;
  const char* name;
};

std::string scaled(double value, std::initializer_list<Scale> scales, const char* zero) {
  for (const Scale& scale : scales) {
    if (std::abs(value) < scale.from) continue;
    const double shown = value / scale.size;
    if (std::abs(shown) >= 99.5) return fmt::format("{:.0f} {}", shown, scale.name);
    return fmt::format("{:.3g} {}", shown, scale.name);
  }
  return zero;
}

}  // namespace

std::string to_text(Seconds time) {
  return scaled(time.value,
                {{259200, 86400, "d"},
                 {5400, 3600, "h"},
                 {180, 60, "min"},
                 {0.9995, 1, "s"},
                 {0.9995e-3, 1e-3, "ms"},
                 {1e-9, 1e-6, "us"}},
                "0 s");
}

std::string to_text(Bytes bytes) {
  return scaled(bytes.value,
                {{1e15, 1e15, "PB"},
                 {1e12, 1e12, "TB"},
                 {1e9, 1e9, "GB"},
                 {1e6, 1e6, "MB"},
                 {1e3, 1e3, "kB"},
                 {0.5, 1, "B"}},
                "0 B");
}

}  // namespace elsim::inline base
