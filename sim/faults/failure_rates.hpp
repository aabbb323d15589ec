#pragma once

#include <optional>

#include "sim/base/units.hpp"
#include "sim/cluster/cluster.hpp"

namespace elsim::faults {

struct FaultSpec;
struct FailureTrace;

/// The failure statistics that a cluster's operator would know before the job starts.
struct FailureRates {
  /// Node uptime per interruption of any kind. A burst or a rack failure counts as one interruption.
  Seconds node_mtbf;
  Seconds mean_repair;    // Mean time that a failed node stays down.
  double staying_up = 0;  // The share of the interruptions in which no node goes down.
};

/// Combines the rates of the spec's random faults and of its trace. Returns nothing if only scripted events
/// can stop the job. Only the flaps that last for `link_timeout` count.
std::optional<FailureRates> failure_rates(const FaultSpec& spec, const Cluster& cluster,
                                          Seconds link_timeout);

/// Returns the rates of a trace when it is replayed on a cluster of `nodes` nodes, or nothing if the trace
/// has no failure.
std::optional<FailureRates> failure_rates(const FailureTrace& trace, int nodes);

}  // namespace elsim::faults
