#pragma once

#include <vector>

#include "sim/model/kernels.hpp"
#include "sim/model/transformer.hpp"

namespace elsim::inline model {

/// Computes the kernel times and the kept activations of a transformer's blocks, for one micro-batch on one
/// GPU.
class Operators {
 public:
  /// All arguments must outlive this object.
  Operators(const Transformer& shape, const Training& training, const Efficiency& efficiency,
            const Kernels& kernels, const PassShape& pass);

  BlockCost embedding() const;
  BlockCost layer(LayerKind kind, Recompute recompute) const;
  /// The head includes the layers for multi-token prediction.
  BlockCost head(Recompute recompute) const;
  /// Returns the parts of a layer, with their parameters and kept activations.
  std::vector<Module> layer_modules(LayerKind kind, Recompute recompute) const;

 private:
  /// The forward time of some kernels, and their backward time split into input and weight gradients.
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

  Work linears(const std::vector<Matrix>& matrices, double rows, bool is_expert = false) const;
  Work pointwise(Bytes forward, Bytes backward) const;
  Work attention(LayerKind kind) const;
  Work recurrence(LayerKind kind) const;
  Work mlp_linears(LayerKind kind) const;
  Work norm() const { return pointwise(2 * residual(), 4 * residual()); }
  Work activation_function(LayerKind kind) const;
  Work permutations(LayerKind kind) const;
  Work layer_pointwise(LayerKind kind) const;
  /// Returns the time of the forward kernels that the backward pass runs again for those modules.
  Seconds recomputed(LayerKind kind, Recompute recompute) const;
  /// Returns the time in which the host launches the layer's forward pass.
  Seconds host_time(LayerKind kind) const;
  /// Returns the total MLP width that one token passes through.
  double inner_width(LayerKind kind) const;
  /// Returns a forward pass's communication, with no times.
  PassCost exchanges(LayerKind kind) const;
  /// Returns how many of a mixer and an MLP the layer has.
  static int halves(LayerKind kind) {
    return (kind.mixer != Mixer::none ? 1 : 0) + (kind.mlp != Mlp::none ? 1 : 0);
  }

  // These are defined in activations.cpp.
  Bytes attention_activations(const Attention& attention, Recompute recompute) const;
  Bytes mixer_activations(LayerKind kind, Recompute recompute) const;
  /// What PyTorch's selective checkpointing keeps: the results of attention and of every second product.
  Bytes alternate_products(LayerKind kind) const;
  /// What an MLP of that inner width keeps, besides its input.
  Bytes mlp_activations(double inner, Recompute recompute) const;
  /// What is kept of a norm's output, and of the dropout that follows the module.
  Bytes module_input(Recompute recompute) const;

  /// Size of the token activations that one GPU's router sends to experts.
  Bytes routed() const { return residual() * shape_.moe.top_k * shape_.routed_width() / shape_.hidden; }
  /// Size of one GPU's part of a tensor of the hidden width, outside the tensor-parallel regions.
  Bytes residual() const;
  /// Size of one GPU's part of a tensor that is `width` wide, inside a tensor-parallel region.
  Bytes sliced(double width) const { return kernels_.element() * tokens_ * width / pass_.tp; }
  /// Size of one GPU's attention scores. It is 0 with flash attention, which never stores them.
  Bytes scores(const Attention& attention) const;
  /// Size of a dropout mask relative to its tensor. A mask takes one byte per element.
  double mask_share() const { return shape_.dropout ? Bytes{1} / kernels_.element() : 0; }
  /// Size of a linear layer's kept input relative to the activation, which is less than 1 in fp8.
  double input_share() const { return kernels_.kept_input() / kernels_.element(); }

  const Transformer& shape_;
  const Training& training_;
  const Efficiency& efficiency_;
  const Kernels& kernels_;
  const PassShape& pass_;
  double tokens_ = static_cast<double>(pass_.sequences) * training_.seq_len / pass_.cp;
};

}  // namespace elsim::inline model
