#pragma once

#include <array>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "sim/step/pass_time.hpp"

namespace elsim::planner {

/// Running sums of the passes through a model in one shape. Unit 0 is the embedding, then come the layers,
/// then the head.
struct LayerCosts {
  struct Times {
    Seconds compute;
    Seconds traffic;  // what tp, cp and ep add to it
  };

  /// Units [first, end), with the computation slowed by `pace`.
  Seconds time(Pass::Kind kind, int first, int end, double pace) const {
    const std::vector<Times>& sums = before[static_cast<std::size_t>(kind)];
    return (sums[end].compute - sums[first].compute) * pace + sums[end].traffic - sums[first].traffic;
  }
  /// All passes of one micro-batch.
  Seconds time(int first, int end, double pace) const {
    return time(Pass::Kind::forward, first, end, pace) + time(Pass::Kind::backward, first, end, pace) +
           time(Pass::Kind::weights, first, end, pace);
  }

  PassShape shape;
  std::vector<BlockCost> blocks;
  std::array<std::vector<Times>, 3> before;  // by kind of pass
  Footprint embedding;
  Footprint layer;  // on average
  Footprint head;
  Bytes activation;
};

/// The blocks of units [first, end).
BlockRange blocks_of_units(const Model& model, int first, int end);

/// Makes each shape's costs once.
class LayerCostCache {
 public:
  /// Times are for a job on `gpus` GPUs.
  LayerCostCache(const Workload& workload, const ParallelOptions& options, int gpus);

  /// Null if the model refuses the shape.
  const LayerCosts* find(int sequences, int tp, int cp, int ep, Recompute recompute);
  /// How much longer a job on that many GPUs computes.
  double pace(int gpus) const { return workload_->model->slowest_of(gpus) / slowest_; }
  /// Why the first shape that was refused was refused.
  const std::optional<Model::Refusal>& refusal() const { return refusal_; }

 private:
  LayerCosts make(const PassShape& shape) const;

  const Workload* workload_;
  ParallelOptions options_;
  int gpus_;
  double slowest_;
  std::map<std::tuple<int, int, int, int, Recompute>, std::optional<LayerCosts>> known_;
  std::optional<Model::Refusal> refusal_;
};

}  // namespace elsim::planner
