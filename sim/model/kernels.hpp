#pragma once

#include "sim/model/gpu.hpp"
#include "sim/model/training.hpp"

namespace elsim::inline model {

/// How far the real performance of one GPU generation and one framework is from the data sheet.
/// presets/constants.yaml holds the fitted values and explains each.
struct Efficiency {
  double matmul = 1;
  double attention = 1;
  double softmax_dims = 0;
  double fp8_matmul = 1;
  double fp8_cast = 1;
  double ramp = 0;
  double pointwise = 1;
  double softmax = 1;
  double expert_load = 1;
  double expert_matmul = 1;
  double expert_ramp = 0;
  double permutation = 1;
  double expert_overlap = 1;
  double spread = 0;
  Seconds host;          // The host's time to launch a dense layer's forward pass.
  Seconds host_experts;  // What an expert layer adds to that.
  double interference = 0;
  Bytes runtime_memory;
  double allocator_slack = 0;

  // The remaining fields describe the framework's behaviour and are not fitted.
  /// Whether one kernel turns the 16-bit logits into their gradient in place. Transformer Engine, which fp8
  /// needs, has such a kernel.
  bool has_loss_kernel = false;
  /// Whether ZeRO 3 holds a layer's whole gradient, and a copy in fp32 from which it is reduce-scattered.
  bool reduces_layers_in_fp32 = false;
  bool checkpoints_operators = false;  // Whether selective recomputation is PyTorch's, by operator.
  bool copies_gradients = false;       // Whether gradients are copied to fp32 for the update.
  /// Whether the tp all-reduce of the input gradient overlaps the computation of the weight gradient.
  bool hides_input_gradients = false;
  bool scatters_gradients = true;  // Whether ZeRO 1 reduce-scatters gradients rather than all-reducing them.
  bool shards_between_microbatches = true;  // See `Model::shards_between_microbatches`.
};

/// Estimates the time of single GPU kernels: the longer of the arithmetic and the memory traffic, plus the
/// launch overhead.
class Kernels {
 public:
  Kernels(const Gpu& gpu, Precision precision, const Efficiency& efficiency);

  /// Size of one element of an activation.
  Bytes element() const { return element_; }
  /// Peak FLOP/s at the precision of the linear layers.
  double peak_flops() const { return linear_flops_; }

  /// Time of a memory-bound kernel that reads and writes `moved` bytes in total.
  Seconds stream(Bytes moved) const;
  /// Time of one kernel that does `count` products of an m x k by a k x n matrix. It never uses fp8.
  Seconds matmul(double m, double k, double n, double count = 1) const {
    return product(m, k, n, count, flops_, efficiency_.ramp);
  }
  /// Like `matmul`, but for a linear layer, which may run in fp8 and must then cast its input.
  Seconds linear(double m, double k, double n, double count = 1, bool is_expert = false) const;
  /// Size of one element of a linear layer's input, as it is kept for the backward pass.
  Bytes kept_input() const { return linear_flops_ == flops_ ? element_ : Bytes{1}; }
  Seconds flash_attention(double flops) const;

 private:
  Seconds product(double m, double k, double n, double count, double peak, double ramp) const;

  Gpu gpu_;
  Efficiency efficiency_;
  Bytes element_;
  double flops_;
  double linear_flops_;
};

}  // namespace elsim::inline model
