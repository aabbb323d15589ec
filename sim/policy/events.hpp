#pragma once

// What a policy is told, and what it can answer. Nodes have their numbers in the cluster.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <variant>
#include <vector>

#include "sim/base/phases.hpp"
#include "sim/faults/cluster_changes.hpp"
#include "sim/layout/layout.hpp"

namespace elsim::policy {

/// What a recovery costs.
struct RecoveryCost {
  TimeByPhase time;             // for which training stands still
  std::int64_t steps_lost = 0;  // completed steps that have to be done again
};

/// A layout that a policy has weighed for a recovery.
struct Considered {
  Layout layout;
  Seconds step;
  Seconds move;                 // for which training would stand still
  std::optional<double> score;  // the steps that the policy expects from it; more is better
};

/// The run begins. The job trains at once if all of its nodes are up, and otherwise needs a `Recover`.
struct Started {};
/// Faults have hit these nodes, on which the job depends, and the job has stopped.
struct FaultDetected {
  std::vector<int> nodes;
  faults::FaultClass fault = faults::FaultClass::fail;  // the class of those that are noticed first
};
/// Nodes that the job does not depend on have failed or crashed.
struct SparesFailed {
  std::vector<int> nodes;
};
/// Nodes have been repaired, or have joined the cluster.
struct NodesReady {
  std::vector<int> nodes;
};
/// A notice of preemption was given to these nodes, or withdrawn.
struct PreemptionNotice {
  std::vector<int> nodes;
};
/// These nodes or their links have slowed down, or recovered their speed.
struct SpeedChanged {
  std::vector<int> nodes;
};
/// The job is told to use this many nodes from now on.
struct ResizeRequested {
  int nodes = 0;
};
/// The job has begun to carry out a `Recover`. A `RecoveryEnded` or a `FaultDetected` follows.
struct RecoveryStarted {
  RecoveryCost planned;
};
/// Training has resumed. The cost covers the whole stop, with detection, waiting and any failed attempts.
struct RecoveryEnded {
  RecoveryCost actual;
};
/// The delay of a `SetTimer` has passed.
struct TimerFired {};
/// The cluster's maintenance is over. The job saved its state and stopped for it, and needs a `Recover`.
struct MaintenanceEnded {};
/// The nodes of a `Prepare` are ready to join, unless they have failed since. Without nodes, it says that the
/// spares for the `Recover` of a job that is training are ready.
struct NodesPrepared {
  std::vector<int> nodes;
};

using Event = std::variant<Started, FaultDetected, SparesFailed, NodesReady, PreemptionNotice, SpeedChanged,
                           ResizeRequested, RecoveryStarted, RecoveryEnded, TimerFired, MaintenanceEnded,
                           NodesPrepared>;
using Events = std::vector<Event>;

template <class Kind>
bool has(const Events& events) {
  return std::ranges::any_of(events, [](const Event& event) { return std::holds_alternative<Kind>(event); });
}

/// Why training stops.
enum class Cause : std::uint8_t { failure, resize, grow, notice, evict, maintenance };

/// Which part of the job a recovery stops.
enum class Scope : std::uint8_t {
  job,
  /// No process that trains is restarted. Damaged replicas drop out at once, and new ones, on nodes that have
  /// been prepared, fetch their state beside the training and join at a step boundary. If the healthy GPUs
  /// lack some state or would have to receive any, the whole job stops instead.
  group
};

/// Which of the nodes that are up a recovery may take.
struct NodeLimits {
  int most = std::numeric_limits<int>::max();  // the job keeps at most this many of its nodes
  std::vector<int> avoid;                      // sorted; the job leaves these nodes, and takes none of them
  std::optional<std::vector<int>> only;        // sorted; if it is set, the job takes no other free nodes
};

/// Resumes training in this layout. A job that is training first completes its step. The job keeps the nodes
/// that it has where it can, and takes free ones for the rest.
struct Recover {
  Layout layout;
  Cause cause = Cause::grow;  // what results call the stop, unless a fault caused it
  NodeLimits limits;
  Scope scope = Scope::job;
  /// The variant of its copies that the job keeps from then on (see `Redundancy::variant`). Without one it
  /// stays.
  std::optional<int> variant;
};
/// Has nodes outside the job climb the restart ladder while the job goes on, so that they can join it without
/// a stop. `NodesPrepared` follows.
struct Prepare {
  std::vector<int> nodes;
  bool are_spares = true;  // they are empty, and so may have to get ready as well
};
/// Stops training at the end of the step, saves the state if it is whole, and releases all nodes.
struct Suspend {};
/// Starts a checkpoint at the next step boundary of a job that is training.
struct SaveNow {};
/// Asks for a `TimerFired` after this delay.
struct SetTimer {
  Seconds after;
};

using Action = std::variant<Recover, Suspend, SaveNow, SetTimer, Prepare>;
using Actions = std::vector<Action>;

}  // namespace elsim::policy
