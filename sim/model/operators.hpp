#pragma once

#include <vector>

#include "sim/model/kernels.hpp"
#include "sim/model/transformer.hpp"

namespace elsim::inline model {

/// The kernels of a transformer's blocks for one micro-batch on one GPU, and the tensors that they keep.
class Operators {
 public:
  /// All must outlive the object.
  Operators(const Transformer& shape, const Training& training, const Efficiency& efficiency,
            const Kernels& kernels, const PassShape& pass);

  BlockCost embedding() const;
  BlockCost layer(int index) const;
  BlockCost head() const;
  /// The layer's parts.
  std::vector<Module> layer_modules(int index) const;

 private:
  /// Forward time, and backward time by what it is for.
  struct Work {
    Seconds forward;
    Seconds input_gradient;
    Seconds weight_gradient;

    Seconds backward() const { return input_gradient + weight_gradient; }
    friend Work operator+(const Work& a, const Work& b) {
      return {a.forward + b.forward, a.input_gradient + b.input_gradient,
              a.weight_gradient + b.weight_gradient};
    }
  };

  Work linears(const std::vector<Matrix>& matrices, double rows) const;
  Work pointwise(Bytes forward, Bytes backward) const;
  Work attention(int index) const;
  Work mlp_linears(int index) const;
  Work layer_pointwise(int index) const;
  double inner_width(int index) const;
  Bytes routed() const;

  /// One GPU's part of a tensor of the hidden width, outside the tp regions.
  Bytes residual() const;
  /// One GPU's part of a tensor that is `width` wide, inside a tp region.
  Bytes sliced(double width) const;
  /// One GPU's attention scores, which exist in memory only without flash attention.
  Bytes scores() const;
  double mask_share() const;

  const Transformer& shape_;
  const Training& training_;
  const Efficiency& efficiency_;
  const Kernels& kernels_;
  const PassShape& pass_;
  double tokens_;
};

}  // namespace elsim::inline model
