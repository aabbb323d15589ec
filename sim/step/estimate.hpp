#pragma once

#include "sim/layout/layout.hpp"

namespace elsim::inline step {

/// Estimates the step time with Aceso's closed form (Liu et al., EuroSys 2024): (m - 1) max t + sum t. Here m
/// is the number of micro-batches, and t is a stage's time for one of them, including the transfer of
/// activations in and out. The estimate ignores dp traffic, the update and redundancy.
Seconds aceso_estimate(const Workload& workload, const Layout& layout);

}  // namespace elsim::inline step
