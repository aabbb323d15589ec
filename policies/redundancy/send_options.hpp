#pragma once

#include <optional>

#include "policies/redundancy/ring.hpp"
#include "sim/layout/replication_plan.hpp"
#include "sim/scenario/registry.hpp"

namespace elsim::policies {

/// What copies carry and how often they are sent.
struct SendOptions {
  Payload payload = Payload::gradients;
  /// The interval of each stage, or one for all: in micro-batches for gradients, and otherwise in steps. It
  /// is empty for `auto`.
  std::vector<int> every;
  bool embeddings = true;
  Across across = Across::node;
  bool wants_best = false;
  bool is_list = false;

  policy::RedundancyTraits traits() const {
    return {.follows_racks = across == Across::rack,
            .wants_best_interval = wants_best,
            .listed_stages = is_list ? static_cast<int>(every.size()) : 0};
  }
};

/// Returns the keys that `read_send_options` reads, followed by `more`.
std::vector<scenario::Key> send_keys(const std::vector<scenario::Key>& more = {});
scenario::Key across_key();
SendOptions read_send_options(const scenario::Value& options, const char* usual_payload);
Across read_across(const scenario::Value& options);

/// Returns a replication plan with these options and no copies yet.
ReplicationPlan replication_for(const Placement& placement, const SendOptions& options);

}  // namespace elsim::policies
