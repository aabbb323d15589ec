#pragma once

#include "sim/layout/layout.hpp"

namespace elsim::inline step {

struct ScaledStep {
  double scale = 1;
  Seconds time;
  bool reached = false;
};

/// The factor on all computation at which an unprotected step takes `target`. Where traffic alone takes
/// longer, it is not reached, and `time` is that of the traffic. The factor is 1 where traffic hides the
/// computation and the target is the unscaled step, as rounded for print.
ScaledStep scale_to_step_time(Workload workload, const Layout& layout, Seconds target);

}  // namespace elsim::inline step
