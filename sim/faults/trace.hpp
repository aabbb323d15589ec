#pragma once

// Failures that really happened.

#include <cstdint>
#include <span>
#include <vector>

#include "sim/step/time.hpp"

namespace elsim::faults {

/// The start of an outage that was under way when the trace began, and so is no failure in it.
inline constexpr Time before_start{-1};

struct Outage {
  int node = 0;
  Time start{};
  Time end = never;  // if the trace does not see it end

  bool is_failure() const { return start != before_start; }
  friend auto operator<=>(const Outage&, const Outage&) = default;
};

struct FailureTrace {
  /// What is known of the nodes that failed.
  enum class Identity : std::uint8_t {
    place,  // where each one stands in the cluster
    name,   // which outages are those of one node
    count,  // only how many were up
  };

  int nodes = 1;
  Time span{};
  Identity identity = Identity::place;
  std::vector<Outage> outages;  // sorted; no two of a node overlap or touch

  /// That the nodes were up, summed over them.
  Seconds node_time_up() const;
  /// When each failure came, in order.
  std::vector<Time> failure_times() const;
  /// The part between two times, counted from the first. Either may lie beyond its ends.
  FailureTrace window(Time from, Time to) &&;
};

/// Failures this soon after the first of them stop a job once.
inline constexpr Time burst_length = std::chrono::minutes(1);

struct Burst {
  Time at{};
  int size = 1;
};

/// Groups failures, given in order. One that comes alone is a burst of size 1.
std::vector<Burst> bursts_of(std::span<const Time> failure_times);

}  // namespace elsim::faults
