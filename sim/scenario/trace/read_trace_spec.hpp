#pragma once

#include <string>
#include <vector>

#include "sim/planner/job_spec.hpp"
#include "sim/scenario/reader.hpp"

namespace elsim::scenario {

/// Returns the keys of `failures` that name a trace and say how to replay it.
const Format& trace_keys();

/// Reads those keys and the trace's file. The spec must already have its workload, its end and its faults.
faults::TraceSpec read_trace_spec(const Value& failures, const planner::JobSpec& spec,
                                  std::vector<std::string>& notes);

}  // namespace elsim::scenario
