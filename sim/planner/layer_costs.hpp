#pragma once

#include <array>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "sim/step/pass_time.hpp"

namespace elsim::planner {

/// The times and activation memory of a model's layers for one pass shape. Times are stored as prefix sums
/// over units: unit 0 is the embedding, then come the layers, and the last unit is the head.
struct LayerCosts {
  struct Times {
    Seconds compute;
    Seconds traffic;  // Time that tp, cp and ep communication adds to the computation.
  };

  /// Returns the time of one kind of pass through units [first, end), with the compute time multiplied by
  /// `slowdown`.
  Seconds time(Pass::Kind kind, int first, int end, double slowdown) const {
    const std::vector<Times>& sums = before[static_cast<std::size_t>(kind)];
    return (sums[end].compute - sums[first].compute) * slowdown + sums[end].traffic - sums[first].traffic;
  }
  /// Returns the total time of all passes of one micro-batch through units [first, end).
  Seconds time(int first, int end, double slowdown) const {
    return time(Pass::Kind::forward, first, end, slowdown) +
           time(Pass::Kind::backward, first, end, slowdown) + time(Pass::Kind::weights, first, end, slowdown);
  }

  PassShape shape;
  std::vector<BlockCost> blocks;
  std::array<std::vector<Times>, 3> before;  // Prefix sums over the units, indexed by `Pass::Kind`.
  Footprint embedding;
  Footprint layer;  // Footprint of an average layer.
  Footprint head;
  Bytes activation;
};

/// Returns the model blocks that make up units [first, end).
BlockRange blocks_of_units(const Model& model, int first, int end);

/// Computes the LayerCosts of each pass shape once, and caches them.
class LayerCostCache {
 public:
  /// The cached times are for a job on `gpus` GPUs; `slowdown` converts them to other sizes.
  LayerCostCache(const Workload& workload, const ParallelOptions& options, int gpus);

  /// Returns the costs of this shape, or null if the model rejects it.
  const LayerCosts* find(int sequences, int tp, int cp, ExpertSizes ep, Recompute recompute);
  /// Returns the factor by which to multiply the cached compute times for a job on `gpus` GPUs. The slowest
  /// GPU sets a job's speed, so a larger job computes more slowly.
  double slowdown(int gpus) const { return workload_->model->slowest_of(gpus) / slowest_; }
  /// Returns the model's reason for the first shape that it rejected, if any.
  const std::optional<Model::Refusal>& refusal() const { return refusal_; }

 private:
  LayerCosts make(const PassShape& shape) const;

  const Workload* workload_;
  ParallelOptions options_;
  int gpus_;
  double slowest_;
  std::map<std::tuple<int, int, int, ExpertSizes, Recompute>, std::optional<LayerCosts>> known_;
  std::optional<Model::Refusal> refusal_;
};

}  // namespace elsim::planner
