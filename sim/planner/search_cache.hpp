#pragma once

#include <map>
#include <tuple>

#include "sim/planner/split.hpp"

namespace elsim::planner {

/// A family's layers dealt in two ways, where those come near fitting.
struct Drafts {
  std::optional<Draft> balanced;
  std::optional<Draft> even;
  /// The balanced one after polishing, once that has been done, and the passes that it walked through.
  std::optional<Draft> polished;
  double polishing = 0;
};

/// What searches have worked out that does not depend on how many nodes they had.
struct SearchCache {
  SearchCache(const Workload& workload, const ParallelOptions& options)
      : costs_cache(workload, options, workload.cluster.nodes * workload.cluster.gpus_per_node) {}

  LayerCostCache costs_cache;
  CriticalPath path;
  std::map<std::tuple<ParallelDegrees, std::optional<Recompute>, ReplicationOverhead, Bytes>, Drafts> drafts;
};

}  // namespace elsim::planner
