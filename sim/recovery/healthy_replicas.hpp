#pragma once

#include "sim/recovery/recovery_plan.hpp"

namespace elsim::recovery {

/// If the request only leaves whole replicas out of a large job that goes on without a stop, returns the node
/// for each place of its layout. Those are the first healthy replicas that hold the right shards, so nothing
/// has to move. The search for the fewest bytes finds the same, but has to list the shards of every GPU.
std::optional<std::vector<int>> places_of_healthy_replicas(const RecoveryRequest& request);

}  // namespace elsim::recovery
