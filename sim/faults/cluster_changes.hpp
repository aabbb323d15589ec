#pragma once

#include <optional>
#include <vector>

namespace elsim::faults {

/// Everything that happens to the cluster at one instant. A node may be in several lists, for example if it
/// fails and is repaired at once; ask the FaultInjector for its state afterwards.
struct ClusterChanges {
  std::vector<int> failed;  // Nodes that went down and lost all their state.
  std::vector<int> joined;
  std::optional<int> resize;
  /// Nodes whose processes crashed: they lose GPU memory, but stay up and keep host memory.
  std::vector<int> crashed;
  std::vector<int> warned;  // Nodes whose preemption notice was given or withdrawn.
  std::vector<int> slowed;  // Nodes that became slower or faster.

  bool empty() const {
    return failed.empty() && joined.empty() && !resize && crashed.empty() && warned.empty() && slowed.empty();
  }
};

}  // namespace elsim::faults
