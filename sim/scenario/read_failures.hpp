#pragma once

#include "sim/planner/job_spec.hpp"
#include "sim/scenario/reader.hpp"

namespace elsim::scenario {

/// The notice of a preemption, unless the scenario states one.
inline constexpr const char* usual_notice = "2min";

Key failures_key();
/// Reads `failures` into a spec that already has its workload and its end.
void read_failures(const Value& given, planner::JobSpec& spec, std::vector<std::string>& notes);
/// Reads the share of full speed that a slow node keeps.
double read_speed(const Value& value);

}  // namespace elsim::scenario
