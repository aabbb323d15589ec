#pragma once

// Pipeline schedules: the order in which a stage runs its forward and backward passes.

#include <cstdint>
#include <vector>

#include "sim/layout/layout.hpp"

namespace elsim::inline layout {

/// One pass of one micro-batch through one chunk of a stage.
struct Pass {
  /// A schedule that splits the weight gradient off the backward pass has `weights` passes.
  enum class Kind : std::uint8_t { forward, backward, weights };

  Kind kind = Kind::forward;
  int microbatch = 0;
  int chunk = 0;

  friend auto operator<=>(const Pass&, const Pass&) = default;
};

/// Returns the kind of pass after which a micro-batch has added to the gradient and freed its activations.
inline Pass::Kind closing_pass(Schedule schedule) {
  return splits_backward(schedule) ? Pass::Kind::weights : Pass::Kind::backward;
}

/// Returns a micro-batch's first backward pass on a stage. Under DualPipe, the even micro-batches run down
/// the pipeline through each stage's chunk 0, and the odd ones up through its chunk 1.
inline Pass first_backward(const Layout& layout, int microbatch) {
  return {Pass::Kind::backward, microbatch,
          layout.is_bidirectional() ? microbatch % 2 : layout.options.chunks - 1};
}

/// Returns the stage's passes for micro-batches [first, end), in the order in which they run.
std::vector<Pass> passes_of(const Layout& layout, int stage, int first, int end);

}  // namespace elsim::inline layout
