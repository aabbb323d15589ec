#pragma once

#include <memory>

#include "sim/scenario/registry.hpp"

namespace elsim {

/// Every part that elsim offers.
const Registry& policy_registry();

std::shared_ptr<const Redundancy> no_redundancy(const Value& options);
std::shared_ptr<const Redundancy> peer_redundancy(const Value& options);
std::shared_ptr<const Redundancy> vanilla_redundancy(const Value& options);
std::shared_ptr<const Redundancy> double_redundancy(const Value& options);
std::shared_ptr<const Redundancy> group_redundancy(const Value& options);
std::shared_ptr<const Redundancy> compute_redundancy(const Value& options);

std::shared_ptr<const Checkpointing> blocking_checkpoints(const Value& options);
std::shared_ptr<const Checkpointing> async_checkpoints(const Value& options);
std::shared_ptr<const Checkpointing> lazy_checkpoints(const Value& options);

std::shared_ptr<const Response> wait_response();
std::shared_ptr<const Response> shrink_response();
std::shared_ptr<const Response> replan_response();
std::shared_ptr<const Response> takeover_response();
std::shared_ptr<const Response> templates_response();
std::shared_ptr<const Response> reroute_response();
std::shared_ptr<const Response> drop_response();

}  // namespace elsim
