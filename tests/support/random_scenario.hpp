#pragma once

#include "support/scenarios.hpp"

namespace elsim::test {

/// Returns overrides of the plain scenario for a small, eventful job: a random layout, policy and network,
/// with random failures and a few resizes.
Sets random_scenario(int seed);

/// Returns the same kind of job for a mixture of experts, with random grids, dispatchers and schedules.
Sets random_expert_scenario(int seed);

}  // namespace elsim::test
