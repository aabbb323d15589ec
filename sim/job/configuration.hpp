#pragma once

#include "sim/planner/step_cache.hpp"
#include "sim/policy/policy.hpp"
#include "sim/state/state_store.hpp"

namespace elsim::job {

/// One placement under one policy, ready to train.
struct Configuration {
  /// `racks` is as for `Policy::protect`.
  Configuration(planner::StepCache& step_cache, const policy::Policy& policy, const Placement& placement,
                const std::vector<int>& racks);

  const Placement& placement() const { return steps->placement(); }
  const Layout& layout() const { return placement().layout(); }
  /// The transfer that brings back the copies that are missing, as the ledger tells them; idle if none is.
  InFlight refill(std::optional<ShardMap> lacking) const;
  /// How long the GPUs stand still for a checkpoint that has to be written at once.
  Time save_time() const;
  /// These two are simulated when first asked for, since many layouts are only weighed.
  const policy::CheckpointCost& checkpoint_cost() const;
  const std::optional<policy::Interval>& interval() const;

  ReplicationPlan replication;
  policy::CheckpointOptions saving;
  StepSimulator* steps;
  StepSimulator* bare_steps;  // with no protection
  state::SharedShardMap live;
  state::SharedShardMap copies;
  InFlight snapshot;  // of all copies, where the payload takes them
  InFlight checkpoint;
  /// For each node, the first that is just like it: losing either costs the same.
  std::vector<int> first_alike;
  bool lacks_holders = false;  // the policy keeps copies, and nodes that would hold some are missing

 private:
  const policy::Checkpointing* checkpointing_;
  std::optional<Seconds> mtbf_;
  mutable std::optional<policy::CheckpointCost> checkpoint_cost_;
  mutable std::optional<policy::Interval> interval_;
  mutable std::optional<InFlight> full_refill_;
};

}  // namespace elsim::job
