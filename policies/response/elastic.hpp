#pragma once

// The policy behind all built-in values of `on_failure`. It takes spares, leaves nodes that are under notice,
// follows resizes and grows back when nodes return. The values differ only in the layouts that they choose.

#include "policies/response/situation.hpp"
#include "sim/scenario/registry.hpp"

namespace elsim::policies {

/// Chooses the next layout. If it returns nothing, the job waits.
using LayoutChoice = std::function<std::optional<Layout>(const Situation&)>;

/// What sets one value of `on_failure` apart from the others.
struct Reshaping {
  LayoutChoice when_short;  // nodes are down, and no spare is left
  /// The job is told to use another number of nodes. `home` is then the layout that it started in.
  LayoutChoice when_resized = &Situation::most_promising;
  bool needs_peers = false;    // it resumes from live GPUs
  bool needs_copies = false;   // it resumes from redundant copies
  bool changes_batch = false;  // its layouts may have less than the global batch
  bool keeps_layout = false;   // `when_short` never has a layout
};

/// Returns the entry that registers a value of `on_failure`.
scenario::Response elastic(const std::string& word, int rank, const std::string& meaning,
                           const Reshaping& reshaping);

}  // namespace elsim::policies
