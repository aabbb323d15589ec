#pragma once

#include <map>
#include <tuple>

#include "sim/planner/split.hpp"

namespace elsim::planner {

/// The splits of the layers for one ParallelDegrees: one that balances the stages' times, and one with even
/// layer counts. The balanced split is missing if it is far from fitting, and the even split if it does not
/// fit.
struct Drafts {
  std::optional<Draft> balanced;
  std::optional<Draft> even;
  /// The balanced split after polishing with `move_one_layer`, if that has been done. `polishing` is the
  /// number of passes that it evaluated.
  std::optional<Draft> polished;
  double polishing = 0;
};

/// The intermediate results of searches that do not depend on the number of nodes, and so can be reused.
struct SearchCache {
  SearchCache(const Workload& workload, const ParallelOptions& options)
      : costs_cache(workload, options, workload.cluster.nodes * workload.cluster.gpus_per_node) {}

  LayerCostCache costs_cache;
  CriticalPath path;
  std::map<std::tuple<ParallelDegrees, std::optional<Recompute>, ReplicationOverhead, Bytes>, Drafts> drafts;
};

}  // namespace elsim::planner
