#pragma once

// From what a log says to the outages of a fixed set of nodes. Times count from the trace's start.

#include <vector>

#include "sim/scenario/trace/trace_log.hpp"

namespace elsim::scenario {

struct NamedOutages {
  std::vector<faults::Outage> outages;  // sorted and merged
  std::int64_t ignored = 0;             // events that told of a state that the node was in already
  /// Nodes that go are replaced under new names, as on a spot market.
  bool replaced = false;
};

/// Takes the log's events, in any order.
NamedOutages outages_by_name(TraceLog& log);

/// Gives each arrival the place that has been empty longest. There are as many places as were ever up at
/// once.
faults::FailureTrace in_places(std::vector<faults::Outage> by_name);

/// Of counts for one time, the last in the file holds. Nothing if they make too many events.
std::optional<faults::FailureTrace> from_counts(std::vector<TraceLog::Count> counts);

}  // namespace elsim::scenario
