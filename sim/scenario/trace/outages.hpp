#pragma once

// Converts the entries of a TraceLog into the outages of a fixed set of nodes. Times count from the start of
// the trace.

#include <vector>

#include "sim/scenario/trace/trace_log.hpp"

namespace elsim::scenario {

/// The outages of a log, with one node number for each distinct name.
struct NamedOutages {
  std::vector<faults::Outage> outages;  // The outages are sorted, and overlapping ones are merged.
  std::int64_t ignored = 0;  // Number of events that reported a state which the node was already in.
  /// Whether nodes that leave are replaced by nodes with new names, as on a spot market.
  bool replaced = false;
};

/// Converts the log's events, which may be in any order, into outages. It removes the events from the log.
NamedOutages outages_by_name(TraceLog& log);

/// Returns each named node's position in a cluster of `nodes` nodes, if the names differ only in a number
/// that fits the cluster: "gpu-07" is node 7. If the highest number equals `nodes`, the numbers are taken to
/// count from 1.
std::optional<std::vector<int>> places_from_names(const std::vector<std::string>& names, int nodes);

/// Builds a trace for a log in which nodes are replaced under new names. Each arriving node takes the
/// position that has been empty longest. There are as many positions as nodes were ever up at once.
faults::FailureTrace reuse_positions(std::vector<faults::Outage> by_name);

/// Builds a trace from counts of the nodes that are up. If several counts have the same time, the last in the
/// file applies. Returns nothing if the counts imply more than `most_trace_events` events.
std::optional<faults::FailureTrace> from_counts(std::vector<TraceLog::Count> counts);

}  // namespace elsim::scenario
