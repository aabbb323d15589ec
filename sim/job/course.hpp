#pragma once

#include "sim/job/allocation.hpp"

namespace elsim::job {

/// A change, on the cluster's own nodes and in the job's own versions.
struct Course {
  const Configuration* to = nullptr;
  state::RestorePoint fallback;
  std::vector<int> nodes;
  std::vector<int> senders;
  Time move{};
  Bytes bytes;
  Bytes storage_bytes;
  bool frees_early = false;
  state::StateStore store;  // afterwards
  InFlight refill;
  /// In an unchanged placement: the nodes that lost their state, as the refill numbers them.
  std::optional<state::Damage> damage;
};

/// How the job would go on in that layout, from the ledger as it stands.
Course chart_course(PlanCache& plans, const Allocation& allocation, const Configuration& from,
                    const state::StateStore& store, const Layout& to);

}  // namespace elsim::job
