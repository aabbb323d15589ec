#pragma once

#include <optional>
#include <vector>

namespace elsim::faults {

/// All that happens to the cluster at one instant. A node may be in several lists, as when it is repaired at
/// once; the history tells how it stands afterwards.
struct ClusterChanges {
  std::vector<int> failed;  // down, and all that it held is lost
  std::vector<int> joined;
  std::optional<int> resize;
  std::vector<int> crashed;  // still up: GPU memory is lost, and host memory is not
  std::vector<int> warned;   // a preemption notice was given or withdrawn
  std::vector<int> slowed;   // its pace changed, either way

  bool empty() const {
    return failed.empty() && joined.empty() && !resize && crashed.empty() && warned.empty() && slowed.empty();
  }
};

}  // namespace elsim::faults
