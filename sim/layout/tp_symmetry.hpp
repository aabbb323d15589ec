#pragma once

#include "sim/layout/placement.hpp"
#include "sim/layout/replication_plan.hpp"

namespace elsim::inline layout {

/// The GPUs of a tp group that share a node hold like pieces of the same blocks, and reach the network alike.
/// While tp and ep stay as they are, the first can therefore stand for all `width` of them: state is cut as
/// if tp were that much smaller, and whatever the first sends, the others mirror.
struct TpSymmetry {
  int width = 1;
  int tp = 1;  // these two are 1 where nothing is mirrored
  int ep = 1;

  /// What holdings under both can be compared in.
  TpSymmetry with(TpSymmetry other) const { return *this == other ? other : TpSymmetry{}; }
  friend auto operator<=>(const TpSymmetry&, const TpSymmetry&) = default;
};

TpSymmetry tp_symmetry_of(const Workload& workload, const Layout& layout);
/// Of the copies too.
TpSymmetry tp_symmetry_of(const Placement& placement, const ReplicationPlan& replication);

}  // namespace elsim::inline layout
