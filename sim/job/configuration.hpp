#pragma once

#include "sim/job/catalog.hpp"
#include "sim/job/policy.hpp"
#include "sim/reconfig/ledger.hpp"

namespace elsim {

/// One placement under one policy, ready to train.
struct Configuration {
  /// `racks` is as for `Policy::protect`.
  Configuration(Catalog& catalog, const Policy& policy, const Placement& placement,
                const std::vector<int>& racks);

  const Placement& placement() const { return steps->placement(); }
  const Layout& layout() const { return placement().layout(); }
  /// The transfer that brings back the copies that are missing, as the ledger tells them; idle if none is.
  InFlight refill(std::optional<Holdings> lacking) const;
  /// How long the GPUs stand still for a checkpoint that has to be written at once.
  Time save_time() const;
  /// These two are simulated when first asked for, since many layouts are only weighed.
  const CheckpointCost& checkpoint_cost() const;
  const std::optional<Interval>& interval() const;

  Protection protection;
  Saving saving;
  StepSimulator* steps;
  StepSimulator* bare_steps;  // with no protection
  SharedHoldings live;
  SharedHoldings copies;
  InFlight snapshot;  // of all copies, where the payload takes them
  InFlight checkpoint;
  /// For each node, the first that is just like it: losing either costs the same.
  std::vector<int> first_alike;
  bool lacks_holders = false;  // the policy keeps copies, and nodes that would hold some are missing

 private:
  const Checkpointing* checkpointing_;
  std::optional<Seconds> mtbf_;
  mutable std::optional<CheckpointCost> checkpoint_cost_;
  mutable std::optional<Interval> interval_;
  mutable std::optional<InFlight> full_refill_;
};

}  // namespace elsim
