#pragma once

#include <set>

#include "sim/planner/step_cache.hpp"
#include "sim/policy/policy_spec.hpp"
#include "sim/recovery/equivalent_nodes.hpp"
#include "sim/state/state_store.hpp"

namespace elsim::recovery {

/// The channel that carries a tier's checkpoints.
inline Channel channel_of(state::Tier tier) {
  static_assert(static_cast<int>(state::Tier::storage) == checkpoint_channel);
  return static_cast<Channel>(tier);
}

/// One placement under one policy: all that a job needs to train in it.
struct Configuration {
  /// `racks` and `number` are the racks and the variant for `PolicySpec::replicate`.
  Configuration(planner::StepCache& step_cache, const policy::PolicySpec& policy, const Placement& placement,
                const std::vector<int>& racks, int number);

  const Placement& placement() const { return steps->placement(); }
  const Layout& layout() const { return placement().layout(); }
  int nodes() const { return placement().fabric().nodes(); }
  /// Returns the transfer that restores the copies which `StateStore::missing` lists. It is idle if none is.
  InFlight refill(std::optional<ShardMap> lacking) const;
  /// One of the tiers that the policy writes checkpoints to.
  struct CheckpointTier : policy::TierOptions {
    ReplicationPlan plan;  // these two are empty for shared storage
    state::SharedShardMap shards;
    mutable std::optional<InFlight> transfer;
    mutable std::optional<policy::CheckpointCost> cost;
    mutable std::optional<policy::Interval> interval;
  };
  /// Returns null if the policy does not use the tier. It always uses shared storage.
  const CheckpointTier* find(state::Tier tier) const;
  /// How long the GPUs stand still for a blocking checkpoint.
  Time save_time(const CheckpointTier& tier) const;

  // These are worked out when first asked for, since most configurations are only weighed and never run.
  /// The undisturbed steps from one send of the copies to the next.
  const SendCycle& send_cycle() const;
  /// The transfer of all redundant copies, at its start.
  const InFlight& all_sends() const;
  /// The transfer of one checkpoint, at its start.
  const InFlight& checkpoint(const CheckpointTier& tier) const;
  const policy::CheckpointCost& checkpoint_cost(const CheckpointTier& tier) const;
  /// The training between periodic checkpoints, if there are any.
  const std::optional<policy::Interval>& interval(const CheckpointTier& tier) const;
  const EquivalentNodes& equivalent_nodes() const;
  /// Returns `Exchange::bits_of` this configuration.
  int exchangeable_bits() const;

  mutable std::size_t last_used = 0;  // its PlanCache's count of training periods when it was last used
  int variant;
  ReplicationPlan replication;
  const policy::CheckpointOptions& checkpointing;
  std::vector<CheckpointTier> tiers;  // nearest first, so that shared storage is the last
  Software software;
  std::shared_ptr<StepSimulator> steps;
  std::shared_ptr<StepSimulator> bare_steps;  // the same placement without redundancy
  state::SharedShardMap live;
  state::SharedShardMap copies;
  bool lacks_holders = false;  // the policy keeps copies, but nodes that would hold some are missing

 private:
  InFlight begin_checkpoint(const CheckpointTier& tier, policy::CheckpointMode mode,
                            std::optional<Seconds> stated) const;
  std::set<int> copies_on(const std::vector<int>& nodes) const;
  Time stall_of(const InFlight& checkpoint) const;
  const policy::Checkpointing* schedule_;
  planner::StepCache* step_cache_;
  std::optional<Seconds> mtbf_;
  mutable std::optional<InFlight> all_sends_;
  mutable std::vector<std::pair<int, int>> held_copies_;  // pairs of a node and a copy that it holds, sorted

  mutable std::optional<int> exchangeable_bits_;
  mutable std::optional<EquivalentNodes> equivalent_nodes_;
};

}  // namespace elsim::recovery
