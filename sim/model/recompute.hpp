#pragma once

#include <compare>
#include <cstdint>

namespace elsim::inline model {

/// Which activations the backward pass computes again, so that they need not be kept.
struct Recompute {
  enum Module : std::uint8_t {
    attention = 1,    // the attention scores
    latent = 2,       // the expansion of latent queries, keys and values
    norms = 4,        // the outputs of the norms
    activation = 8,   // the output of the MLP's activation function
    mlp = 16,         // all of a dense MLP
    experts = 32,     // all of an expert layer's routed and shared experts
    whole_layer = 64  // all but the layer's input
  };

  unsigned modules = 0;
  int layers = 0;  // If it is above 0, only that many of each stage's first layers are recomputed.

  static const Recompute none;
  static const Recompute selective;
  static const Recompute full;

  bool has(Module module) const { return (modules & module) != 0; }
  friend auto operator<=>(const Recompute&, const Recompute&) = default;
};

inline constexpr Recompute Recompute::none{};
inline constexpr Recompute Recompute::selective{attention};
inline constexpr Recompute Recompute::full{whole_layer};

}  // namespace elsim::inline model
