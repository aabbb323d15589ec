#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "sim/planner/forecast.hpp"

namespace elsim::planner {

/// A layout candidate with its layers assigned, and its forecast.
struct Draft {
  LayoutCandidate candidate;
  Forecast forecast;
};

/// Splits the layers over the stages so that the slowest stage is as fast as memory allows. Returns nothing
/// if the layers are far from fitting.
std::optional<Draft> balanced_split(Forecaster& forecaster, const ParallelDegrees& degrees, int layers);

/// Applies the best move of one layer between two stages. Reducing the memory shortfall comes first, and step
/// time second. Returns whether any move helped.
bool move_one_layer(Forecaster& forecaster, Draft& draft);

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
