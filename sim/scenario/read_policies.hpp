#pragma once

#include <vector>

#include "sim/planner/job_spec.hpp"
#include "sim/scenario/registry.hpp"

namespace elsim::scenario {

Key policies_key();

/// Returns the list with its short forms expanded: the default list, a preset's name, `redundancy: double`.
Node expand_policies(const Node& policies);

/// Reads `policies`, and `recovery`, which they inherit.
std::vector<policy::PolicySpec> read_policies(const Value& scenario, const planner::JobSpec& job);

/// Reads a name that can stand in a table, a plot or a folder's name.
std::string read_name(const Value& value);

}  // namespace elsim::scenario
