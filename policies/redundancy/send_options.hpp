#pragma once

#include <optional>

#include "policies/redundancy/ring.hpp"
#include "sim/layout/replication_plan.hpp"
#include "sim/scenario/reader.hpp"

namespace elsim::policies {

/// What copies carry and how often they are sent.
struct SendOptions {
  Payload payload = Payload::gradients;
  std::optional<int> every;  // micro-batches for gradients, else steps; nothing is `auto`
  bool embeddings = true;
  Across across = Across::node;
};

SendOptions read_send_options(const scenario::Value& options, const char* usual_payload);
Across read_across(const scenario::Value& options);

/// A protection with these options, and no copies yet.
ReplicationPlan replication_for(const Placement& placement, const SendOptions& options);

}  // namespace elsim::policies
