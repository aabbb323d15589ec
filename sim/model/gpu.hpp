#pragma once

#include "sim/base/units.hpp"

namespace elsim::inline model {

/// One accelerator, as on its data sheet. FLOP/s are dense, for matrices.
struct Gpu {
  Bytes memory;
  double flops = 0;       // in 16 bits
  double fp32_flops = 0;  // TF32 where it exists
  double fp8_flops = 0;   // 0 where it does not
  Bandwidth memory_bandwidth;
  int multiprocessors = 1;
};

}  // namespace elsim::inline model
