#include "sim/model/kernels.hpp"

#include <algorithm>

namespace elsim::inline model {
namespace {

// The fraction of peak memory bandwidth that a streaming kernel reaches. It is not fitted, because a fit
// cannot separate it from `Efficiency::pointwise`.
constexpr double memory_efficiency = 0.85;
// The time to launch a kernel, as a round figure. A framework's extra overhead is fitted as
// `Efficiency::host`.
constexpr Seconds launch{4e-6};
// Number of elements in cuBLAS's usual output tile. A multiprocessor computes one tile at a time.
constexpr double tile = 128 * 256;

}  // namespace

Kernels::Kernels(const Gpu& gpu, Precision precision, const Efficiency& efficiency)
    : gpu_(gpu),
      efficiency_(efficiency),
      element_{precision == Precision::fp32 ? 4.0 : 2.0},
      flops_(precision == Precision::fp32 ? gpu.fp32_flops : gpu.flops),
      linear_flops_(is_fp8(precision) ? gpu.fp8_flops : flops_) {}

Seconds Kernels::stream(Bytes moved) const {
  return launch + moved / (gpu_.memory_bandwidth * memory_efficiency);
}

Seconds Kernels::product(double m, double k, double n, double count, double peak, double ramp) const {
  // Tiles run in waves, and on average half of the last wave is idle. Each tile also has a start-up cost
  // (`ramp`), which matters most when the inner dimension is short.
  const double padded_output = count * m * n + tile * gpu_.multiprocessors / 2;
  const Seconds arithmetic{2 * padded_output * (k + ramp) / (peak * efficiency_.matmul)};
  return std::max(launch + arithmetic, stream(element_ * count * (m * k + k * n + m * n)));
}

Seconds Kernels::linear(double m, double k, double n, double count, bool is_expert) const {
  const double peak = linear_flops_ * (is_expert ? efficiency_.expert_matmul : 1);
  const double ramp = efficiency_.ramp + (is_expert ? efficiency_.expert_ramp : 0);
  if (linear_flops_ == flops_) return product(m, k, n, count, peak, ramp);
  // The cast writes a plain and a transposed copy.
  return product(m, k, n, count, peak * efficiency_.fp8_matmul, ramp) +
         stream((element_ + Bytes{2}) * count * m * k * efficiency_.fp8_cast);
}

Seconds Kernels::flash_attention(double flops) const {
  return launch + Seconds{flops / (flops_ * efficiency_.attention)};
}

}  // namespace elsim::inline model
