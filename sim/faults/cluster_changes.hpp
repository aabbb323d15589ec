#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/base/time.hpp"

namespace elsim::faults {

/// The classes of event that stop a job.
enum class FaultClass : std::uint8_t { fail, crash, hang, flap, corrupt, maintain };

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
  std::vector<int> hung;    // Nodes whose processes stopped making progress, and lose what a crash does.
  std::vector<int>
      flapped;  // Nodes whose link went down. They are in `failed` too if that outlasts the timeout.
  std::vector<int> corrupted;  // Nodes that began to compute wrong results.
  std::vector<int>
      noticed;  // Nodes whose corruption came to light. They are in `failed` too, if they were up.
  std::optional<Time> maintenance;  // The length of a maintenance that is due.

  bool empty() const { return *this == ClusterChanges{}; }
  friend bool operator==(const ClusterChanges&, const ClusterChanges&) = default;
};

}  // namespace elsim::faults
