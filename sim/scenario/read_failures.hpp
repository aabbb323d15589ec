#pragma once

#include "sim/planner/job_spec.hpp"
#include "sim/scenario/reader.hpp"

namespace elsim::scenario {

/// What AWS gives before it takes back a spot instance.
inline constexpr const char* usual_notice = "2min";

/// The pace of a slow node or link.
double read_speed(const Value& value);

/// Fills in the faults that are drawn from rates, and the trace. The workload and `until` must be there.
void read_failures(const Value& section, planner::JobSpec& spec, std::vector<std::string>& notes);

}  // namespace elsim::scenario
