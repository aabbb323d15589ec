#pragma once

#include "analysis/inspect/memory_report.hpp"
#include "cli/command.hpp"

namespace elsim::cli {

inline constexpr Flag policy_flag{"policy", "NAME",
                                  "with the sends and memory of this policy (default: no protection)"};

/// The policy that `--policy` names; null without it.
const policy::Policy* named_policy(const Arguments& arguments, const scenario::Scenario& scenario);

}  // namespace elsim::cli
