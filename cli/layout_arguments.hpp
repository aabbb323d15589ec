#pragma once

#include "analysis/inspect/memory_report.hpp"
#include "cli/command.hpp"

namespace elsim::cli {

inline constexpr Flag policy_flag{"policy", "NAME",
                                  "with the sends and memory of this policy (default: no protection)"};

/// Returns the policy that `--policy` names, or null if the flag is not given.
const policy::PolicySpec* named_policy(const Arguments& arguments, const scenario::Scenario& scenario);

}  // namespace elsim::cli
