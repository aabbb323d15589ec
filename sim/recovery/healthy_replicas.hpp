#pragma once

#include "sim/recovery/recovery_plan.hpp"

namespace elsim::recovery {

/// Whether the request only leaves whole replicas out of a large job that is to go on without a stop.
bool leaves_replicas_out(const RecoveryRequest& request);

/// For such a request, returns the node for each place of its layout, if there are enough healthy replicas.
/// Those are the first that hold the right shards, so nothing has to move. The search for the fewest bytes
/// finds the same, but has to list the shards of every GPU.
std::optional<NumberRuns> places_of_healthy_replicas(const RecoveryRequest& request);

}  // namespace elsim::recovery
