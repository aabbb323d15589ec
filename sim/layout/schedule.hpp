#pragma once

// Pipeline schedules: the order in which a stage runs its forward and backward passes.

#include <cstdint>
#include <vector>

#include "sim/layout/layout.hpp"

namespace elsim::inline layout {

/// One pass of one micro-batch through one chunk of a stage.
struct Pass {
  /// Only the zero-bubble schedule has `weights` passes. It splits the weight gradient off the backward pass.
  enum class Kind : std::uint8_t { forward, backward, weights };

  Kind kind = Kind::forward;
  int microbatch = 0;
  int chunk = 0;

  friend auto operator<=>(const Pass&, const Pass&) = default;
};

/// Returns the kind of pass after which a micro-batch has added to the gradient and freed its activations.
inline Pass::Kind closing_pass(const Layout& layout) {
  return layout.options.schedule == Schedule::zero_bubble ? Pass::Kind::weights : Pass::Kind::backward;
}

/// Returns the stage's passes for micro-batches [first, end), in the order in which they run.
std::vector<Pass> passes_of(const Layout& layout, int stage, int first, int end);

}  // namespace elsim::inline layout
