#pragma once

// Calibrates the model's compute times against a step time that the user measured.

#include "sim/layout/layout.hpp"

namespace elsim::inline step {

struct ScaledStep {
  double scale = 1;
  Seconds time;
  bool reached = false;
};

/// Finds the factor on all compute times at which a step without redundancy takes `target`. If communication
/// alone takes longer, `reached` is false and `time` is the communication time. The factor is 1 if
/// communication hides the computation and `target` is just the unscaled step time, rounded as in printed
/// output.
ScaledStep scale_to_step_time(Workload workload, const Layout& layout, Seconds target);

}  // namespace elsim::inline step
