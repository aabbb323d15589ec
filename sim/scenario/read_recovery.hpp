#pragma once

#include "sim/policy/recovery_spec.hpp"
#include "sim/scenario/reader.hpp"

namespace elsim::scenario {

inline const Choices<policy::Rung> rung_words{{"regroup", policy::Rung::regroup},
                                              {"respawn", policy::Rung::respawn},
                                              {"restart", policy::Rung::restart}};

/// Returns the declaration of `recovery`, for the scenario or for one of its policies.
Key recovery_key(bool of_policy);
policy::RecoverySpec read_recovery(const Value& section);

}  // namespace elsim::scenario
