#pragma once

#include <string>
#include <vector>

#include "sim/planner/job_spec.hpp"
#include "sim/scenario/reader.hpp"

namespace elsim::scenario {

/// The keys of `failures` that go with `trace`.
inline const Keys trace_keys{"trace_nodes", "window",    "rate_scale", "repeat",
                             "notice",      "time_unit", "date_order"};

/// Reads the trace that `failures` names, and notes how it is laid over the cluster. The workload, `until`
/// and the faults must be there.
faults::TraceSpec read_trace_spec(const Value& failures, const planner::JobSpec& spec,
                                  std::vector<std::string>& notes);

}  // namespace elsim::scenario
