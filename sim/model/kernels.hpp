#pragma once

#include "sim/model/gpu.hpp"
#include "sim/model/training.hpp"

namespace elsim::inline model {

/// How far one GPU generation and one framework stay from the data sheet. presets/constants.yaml holds the
/// fitted values, and says what each means.
struct Efficiency {
  double matmul = 1;
  double attention = 1;
  double ramp = 0;
  double pointwise = 1;
  double softmax = 1;
  double expert_load = 1;
  double spread = 0;
  Seconds dispatch;
  double interference = 0;
  Bytes runtime_memory;
  double allocator_slack = 0;

  // What the framework does, which is not fitted.
  bool copies_gradients = false;       // to fp32, for the update
  bool hides_input_gradients = false;  // their tp all-reduce runs beside the weights' gradient
  bool scatters_gradients = true;      // under ZeRO 1; else it all-reduces them
};

/// The time of single kernels: the longer of their arithmetic and their memory traffic, and a launch.
class Kernels {
 public:
  Kernels(const Gpu& gpu, Precision precision, const Efficiency& efficiency);

  /// Of an activation.
  Bytes element() const { return element_; }
  /// Of the linear layers' precision.
  double peak_flops() const { return linear_flops_; }

  /// A kernel that only reads and writes that much.
  Seconds stream(Bytes moved) const;
  /// `count` products of m x k by k x n in one kernel, never in fp8.
  Seconds matmul(double m, double k, double n, double count = 1) const;
  /// The same for a linear layer, which may run in fp8 and then has to cast its input.
  Seconds linear(double m, double k, double n, double count = 1) const;
  Seconds flash_attention(double flops) const;

 private:
  Seconds product(double m, double k, double n, double count, double peak) const;

  Gpu gpu_;
  Efficiency efficiency_;
  Bytes element_;
  double flops_;
  double linear_flops_;
};

}  // namespace elsim::inline model
