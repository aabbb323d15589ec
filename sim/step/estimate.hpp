#pragma once

#include "sim/layout/layout.hpp"
#include "sim/step/pass_time.hpp"

namespace elsim::inline step {

/// Aceso's closed form (Liu et al., EuroSys 2024): (m - 1) max t + sum t, where t is one micro-batch on one
/// stage, activations in and out included. It knows nothing of dp traffic, the update or redundancy.
Seconds aceso_estimate(const Workload& workload, const Layout& layout);

}  // namespace elsim::inline step
