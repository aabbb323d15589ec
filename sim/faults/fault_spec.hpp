#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "sim/faults/faults.hpp"
#include "sim/faults/replay.hpp"
#include "sim/step/time.hpp"

namespace elsim::faults {

struct ScriptedEvent {
  enum class Kind : std::uint8_t { fail, join, resize, crash, slow_node, slow_link };

  Time at{};
  Kind kind = Kind::fail;
  std::vector<int> nodes;
  Time duration = never;  // of the repair, or of the slow spell
  int size = 0;           // the nodes that a resize asks for
  Time notice{};          // a failure comes this long after `at`, when the nodes are warned
  double speed = 1;       // of what is slow
};

/// The run ends at the time or after the steps, whichever is given.
struct Until {
  std::optional<Time> time;
  std::int64_t steps = std::numeric_limits<std::int64_t>::max();
  bool in_tokens = false;  // a step with less than the whole batch counts for less
};

/// A run stops here, so that absurd failure rates cannot keep it going for hours.
inline constexpr std::int64_t most_failures = 1'000'000;

/// What can happen to the cluster, and for how long.
struct FaultSpec {
  Until until;
  std::vector<Fault> faults;  // at most one of each kind
  std::optional<TraceSpec> trace;
  std::vector<ScriptedEvent> events;
  std::uint64_t seed = 1;
};

}  // namespace elsim::faults
