#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "sim/base/time.hpp"
#include "sim/faults/faults.hpp"
#include "sim/faults/replay.hpp"

namespace elsim::faults {

/// One entry of a scenario's `events` list.
struct ScriptedEvent {
  enum class Kind : std::uint8_t {
    fail,
    join,
    resize,
    crash,
    slow_node,
    slow_link,
    hang,
    flap,
    corrupt,
    maintain
  };

  Time at{};
  Kind kind = Kind::fail;
  std::vector<int> nodes;
  Time duration = never;  // Length of the repair, the slowdown, the flap or the maintenance.
  int size = 0;           // Number of nodes that a resize asks for.
  Time notice{};          // The nodes are warned or corrupted at `at`, and fail this much later.
  double speed = 1;       // Speed of the slow GPUs or links, as a fraction of full speed.
};

/// The end of a run: either a time or a number of steps.
struct Until {
  std::optional<Time> time;
  std::int64_t steps = std::numeric_limits<std::int64_t>::max();
  bool in_tokens = false;  // If set, a step with a partial batch counts as a fraction of a step.
};

/// Limit on the failures in one run, so that absurd failure rates cannot keep the simulator busy for hours.
inline constexpr std::int64_t most_failures = 1'000'000;

/// The whole cluster stops for maintenance at every multiple of `every`.
struct Maintenance {
  Time every{};
  Time length{};
};

/// All sources of faults in a scenario, and the length of the run.
struct FaultSpec {
  Until until;
  std::vector<Fault> faults;  // There is at most one fault of each kind.
  Lemons lemons;
  std::optional<Maintenance> maintenance;
  std::optional<TraceSpec> trace;
  std::vector<ScriptedEvent> events;
  std::uint64_t seed = 1;
};

}  // namespace elsim::faults
