#pragma once

#include "sim/job/roster.hpp"

namespace elsim {

/// A change, on the cluster's own nodes and in the job's own versions.
struct Course {
  const Configuration* to = nullptr;
  Fallback fallback;
  std::vector<int> nodes;
  std::vector<int> senders;
  Time move{};
  Bytes bytes;
  Bytes storage_bytes;
  bool frees_early = false;
  Ledger ledger;  // afterwards
  InFlight refill;
  /// In an unchanged placement: the nodes that lost their state, as the refill numbers them.
  std::optional<Damage> damage;
};

/// How the job would go on in that layout, from the ledger as it stands.
Course chart_course(Strategy& strategy, const Roster& roster, const Configuration& from, const Ledger& ledger,
                    const Layout& to);

}  // namespace elsim
