#pragma once

// Failure traces, which record the outages of a real cluster.

#include <cstdint>
#include <span>
#include <vector>

#include "sim/base/time.hpp"

namespace elsim::faults {

/// The start time given to an outage that was already in progress when the trace began. Such an outage does
/// not count as a failure.
inline constexpr Time before_start{-1};

/// A period during which one node is down.
struct Outage {
  int node = 0;
  Time start{};
  Time end = never;  // The end is `never` if the node is still down when the trace ends.

  bool is_failure() const { return start != before_start; }
  friend auto operator<=>(const Outage&, const Outage&) = default;
};

/// The outages of `nodes` nodes over a period of length `span`. Times count from the start of that period.
struct FailureTrace {
  /// How much the trace reveals about which nodes failed.
  enum class Identity : std::uint8_t {
    place,  // Each node's position in the cluster is known.
    name,   // Nodes can be told apart, but their positions are unknown.
    count,  // Only the number of nodes that were up is known.
  };

  int nodes = 1;
  Time span{};
  Identity identity = Identity::place;
  /// Outages are sorted by node and start. Those of one node never overlap or touch.
  std::vector<Outage> outages;

  /// Returns the total uptime of all nodes.
  Seconds node_time_up() const;
  /// Returns the start times of all failures, in ascending order.
  std::vector<Time> failure_times() const;
  /// Returns the part of the trace between `from` and `to`, with times counted from `from`. Either bound may
  /// lie outside the trace.
  FailureTrace window(Time from, Time to) &&;
};

/// Failures within this time of a first failure form one burst, which interrupts a job only once.
inline constexpr Time burst_length = std::chrono::minutes(1);

struct Burst {
  Time at{};
  int size = 1;
};

/// Groups sorted failure times into bursts. An isolated failure is a burst of size 1.
std::vector<Burst> bursts_of(std::span<const Time> failure_times);

}  // namespace elsim::faults
