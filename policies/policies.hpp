#pragma once

#include <memory>

#include "sim/scenario/registry.hpp"

namespace elsim::policies {

/// Every part that elsim offers.
const scenario::Registry& policy_registry();

std::shared_ptr<const policy::Redundancy> no_redundancy(const scenario::Value& options);
std::shared_ptr<const policy::Redundancy> peer_redundancy(const scenario::Value& options);
std::shared_ptr<const policy::Redundancy> vanilla_redundancy(const scenario::Value& options);
std::shared_ptr<const policy::Redundancy> double_redundancy(const scenario::Value& options);
std::shared_ptr<const policy::Redundancy> group_redundancy(const scenario::Value& options);
std::shared_ptr<const policy::Redundancy> compute_redundancy(const scenario::Value& options);

std::shared_ptr<const policy::Checkpointing> blocking_checkpoints(const scenario::Value& options);
std::shared_ptr<const policy::Checkpointing> async_checkpoints(const scenario::Value& options);
std::shared_ptr<const policy::Checkpointing> lazy_checkpoints(const scenario::Value& options);

std::shared_ptr<const policy::Response> wait_response();
std::shared_ptr<const policy::Response> shrink_response();
std::shared_ptr<const policy::Response> replan_response();
std::shared_ptr<const policy::Response> takeover_response();
std::shared_ptr<const policy::Response> templates_response();
std::shared_ptr<const policy::Response> reroute_response();
std::shared_ptr<const policy::Response> drop_response();

}  // namespace elsim::policies
