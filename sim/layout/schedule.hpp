#pragma once

#include <cstdint>
#include <vector>

#include "sim/layout/layout.hpp"

namespace elsim::inline layout {

struct Pass {
  /// The zero-bubble schedule splits the weights' gradient off the backward pass.
  enum class Kind : std::uint8_t { forward, backward, weights };

  Kind kind = Kind::forward;
  int microbatch = 0;
  int chunk = 0;

  friend auto operator<=>(const Pass&, const Pass&) = default;
};

/// The kind of pass after which a micro-batch has added to the gradient and freed its activations.
inline Pass::Kind closing_pass(const Layout& layout) {
  return layout.options.schedule == Schedule::zero_bubble ? Pass::Kind::weights : Pass::Kind::backward;
}

/// The order in which a stage runs micro-batches [first, end).
std::vector<Pass> passes_of(const Layout& layout, int stage, int first, int end);

}  // namespace elsim::inline layout
