#pragma once

// What a policy is told, and what it can answer. Nodes have their numbers in the cluster.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <variant>
#include <vector>

#include "sim/base/phases.hpp"
#include "sim/layout/layout.hpp"

namespace elsim::policy {

/// What a recovery costs.
struct RecoveryCost {
  TimeByPhase time;             // for which training stands still
  std::int64_t steps_lost = 0;  // completed steps that have to be done again
};

/// The run begins. The job trains at once if all of its nodes are up, and otherwise needs a `Recover`.
struct Started {};
/// Nodes that the job depends on have failed or crashed, and the job has stopped.
struct FaultDetected {
  std::vector<int> nodes;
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

using Event = std::variant<Started, FaultDetected, SparesFailed, NodesReady, PreemptionNotice, SpeedChanged,
                           ResizeRequested, RecoveryStarted, RecoveryEnded, TimerFired>;
using Events = std::vector<Event>;

template <class Kind>
bool has(const Events& events) {
  return std::ranges::any_of(events, [](const Event& event) { return std::holds_alternative<Kind>(event); });
}

/// Why training stops.
enum class Cause : std::uint8_t { failure, resize, grow, notice };

/// Which of the nodes that are up a recovery may take.
struct NodeLimits {
  int most = std::numeric_limits<int>::max();  // the job keeps at most this many of its nodes
  std::vector<int> avoid;                      // sorted; the job leaves these nodes, and takes none of them
};

/// Resumes training in this layout. A job that is training first completes its step. The job keeps the nodes
/// that it has where it can, and takes free ones for the rest.
struct Recover {
  Layout layout;
  Cause cause = Cause::grow;  // what results call the stop, unless a fault caused it
  NodeLimits limits;
};
/// Stops training at the end of the step, saves the state if it is whole, and releases all nodes.
struct Suspend {};
/// Starts a checkpoint at the next step boundary of a job that is training.
struct SaveNow {};
/// Asks for a `TimerFired` after this delay.
struct SetTimer {
  Seconds after;
};

using Action = std::variant<Recover, Suspend, SaveNow, SetTimer>;
using Actions = std::vector<Action>;

}  // namespace elsim::policy
