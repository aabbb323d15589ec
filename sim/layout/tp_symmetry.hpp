#pragma once

#include "sim/layout/placement.hpp"
#include "sim/layout/replication_plan.hpp"

namespace elsim::inline layout {

/// Lets one GPU represent the GPUs of its tp group on the same node. They hold equal slices of the same
/// blocks and have equivalent paths to the network. As long as tp and ep do not change, the first GPU can
/// therefore represent all `width` of them: state is sharded as if tp were `width` times smaller, and each
/// transfer of the first GPU implies a matching one by each of the others.
struct TpSymmetry {
  int width = 1;
  int tp = 1;  // `tp` and `ep` are both 1 if no symmetry is used.
  int ep = 1;

  /// Returns a symmetry under which the shard maps of both can be compared: the common one if they are equal,
  /// and no symmetry otherwise.
  TpSymmetry with(TpSymmetry other) const { return *this == other ? other : TpSymmetry{}; }
  friend auto operator<=>(const TpSymmetry&, const TpSymmetry&) = default;
};

TpSymmetry tp_symmetry_of(const Workload& workload, const Layout& layout);
/// Returns the symmetry shared by the live state and its copies.
TpSymmetry tp_symmetry_of(const Placement& placement, const ReplicationPlan& replication);

/// Returns how many adjacent GPUs have the same traffic in every step and copy. See `Fabric::set_twins`.
int twin_gpus(const Placement& placement, const ReplicationPlan& replication);

}  // namespace elsim::inline layout
