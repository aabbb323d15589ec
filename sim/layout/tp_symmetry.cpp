#include "sim/layout/tp_symmetry.hpp"

#include <algorithm>
#include <numeric>

namespace elsim::inline layout {

TpSymmetry tp_symmetry_of(const Workload& workload, const Layout& layout) {
  const Cluster& cluster = workload.cluster;
  const int tp = layout.stage(0).tp;
  const int width = std::gcd(tp, cluster.gpus_per_node);
  const auto nested = [](int a, int b) { return a % b == 0 || b % a == 0; };
  const bool even_nics = nested(cluster.gpus_per_node, cluster.nics) &&
                         nested(std::max(cluster.gpus_per_node / cluster.nics, 1), width);
  const bool one_tp = std::ranges::all_of(layout.stages(), [&](const Stage& stage) {
    return stage.tp == tp &&
           std::ranges::count(stage.operators, tp, &OperatorChoice::tp) == std::ssize(stage.operators);
  });
  const bool same_for_experts = layout.options.etp == 0 || layout.options.etp == tp;
  if (width == 1 || !same_for_experts || !even_nics || !one_tp || layout.options.order.front() != Axis::tp)
    return {};
  return {width, tp, layout.ep};
}

TpSymmetry tp_symmetry_of(const Placement& placement, const ReplicationPlan& replication) {
  const TpSymmetry symmetry = tp_symmetry_of(placement.workload(), placement.layout());
  const auto side_by_side = [&](const Copy& copy) {
    for (int rank = 0; rank < std::ssize(copy.holders); ++rank) {
      const Place first = copy.holders[rank - rank % symmetry.width];
      if (first.gpu % symmetry.width != 0 ||
          copy.holders[rank] != Place{first.node, first.gpu + rank % symmetry.width})
        return false;
    }
    return copy.holders.size() == placement.workers()[copy.worker].gpus.size();
  };
  return std::ranges::all_of(replication.copies, side_by_side) ? symmetry : TpSymmetry{};
}

int twin_gpus(const Placement& placement, const ReplicationPlan& replication) {
  const TpSymmetry symmetry = tp_symmetry_of(placement, replication);
  // A tp ring that spans nodes need not load their GPUs evenly, and neither need the sums between pipeline
  // entries.
  return symmetry.width == symmetry.tp && placement.layout().pipelines.size() == 1 ? symmetry.width : 1;
}

}  // namespace elsim::inline layout
