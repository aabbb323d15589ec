#pragma once

#include <optional>

#include "policies/redundancy/ring.hpp"
#include "sim/layout/replication_plan.hpp"
#include "sim/scenario/registry.hpp"

namespace elsim::policies {

/// What copies carry and how often they are sent.
struct SendOptions {
  Payload payload = Payload::gradients;
  std::optional<int> every;  // in micro-batches for gradients, and otherwise in steps; nothing means `auto`
  bool embeddings = true;
  Across across = Across::node;
};

/// Returns the keys that `read_send_options` reads, followed by `more`.
std::vector<scenario::Key> send_keys(const std::vector<scenario::Key>& more = {});
scenario::Key across_key();
SendOptions read_send_options(const scenario::Value& options, const char* usual_payload);
Across read_across(const scenario::Value& options);

/// Returns a replication plan with these options and no copies yet.
ReplicationPlan replication_for(const Placement& placement, const SendOptions& options);

}  // namespace elsim::policies
