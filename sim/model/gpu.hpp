#pragma once

#include "sim/base/units.hpp"

namespace elsim::inline model {

/// The data-sheet figures of one accelerator. FLOP/s are for dense matrix products.
struct Gpu {
  Bytes memory;
  double flops = 0;       // FLOP/s at 16-bit precision.
  double fp32_flops = 0;  // TF32 FLOP/s if the GPU supports TF32.
  double fp8_flops = 0;   // 0 if the GPU does not support fp8.
  Bandwidth memory_bandwidth;
  int multiprocessors = 1;
};

}  // namespace elsim::inline model
