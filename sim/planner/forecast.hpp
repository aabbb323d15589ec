#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "sim/planner/critical_path.hpp"
#include "sim/planner/layer_costs.hpp"
#include "sim/planner/replication_overhead.hpp"
#include "sim/planner/stage_model.hpp"

namespace elsim::planner {

/// What the forecasts of one search share.
struct SearchContext {
  const Workload& workload;
  const SearchSpace& space;
  LayerCostCache& costs_cache;
  CriticalPath& path;
  Bytes room;  // that a layout may fill on each GPU
  ReplicationOverhead overhead;
  std::map<std::array<int, 4>, std::vector<const LayerCosts*>> known_choices;

  /// The kinds of recomputation that are open, the fastest first.
  const std::vector<const LayerCosts*>& choices(int sequences, int tp, int cp, int ep);
  int gpus() const { return space.nodes * workload.cluster.gpus_per_node; }
};

struct Forecast {
  Bytes excess;  // over the memory there is, summed over the stages
  Seconds step;  // errs on the fast side, since it knows of no contention

  bool fits() const { return excess == Bytes{}; }
  friend auto operator<=>(const Forecast&, const Forecast&) = default;
};

/// Forecasts for the ways to deal the layers of one family.
class Forecaster {
 public:
  /// One stage of the family.
  struct Seat {
    StageModel model;
    std::span<const LayerCosts* const> choices;  // none if the model refuses its shape
  };

  Forecaster(SearchContext& context, const ParallelDegrees& degrees);

  bool refused() const;
  /// Gives each stage the least recomputation with which it fits, and returns the excess.
  Bytes fit(LayoutCandidate& candidate);
  /// The same, and then times the step.
  Forecast forecast(LayoutCandidate& candidate);
  /// What each stage computes for one micro-batch, as of the last forecast.
  std::vector<Seconds> stage_times() const;

  /// From now on, stages send gradients as often as the protection of this placement says.
  void adopt_sends(const Placement& placement, const ReplicationPlan& replication);

  /// These two take all layers to be alike.
  bool holds(int stage, int layers, const LayerCosts& costs) const;
  Seconds time_of(int stage, int layers, const LayerCosts& costs) const;
  const std::vector<Seat>& seats() const { return seats_; }

 private:
  struct Units {
    int first = 0;
    int end = 0;
  };
  /// A stage of the sketch at hand.
  struct Filled {
    StageLoad load;
    Shares sent;  // to the holders of its copies
    const LayerCosts* costs = nullptr;
    int sends = 0;  // of gradients in a step, where that is known
  };

  Params params_of(Units units) const;
  Params ends_of(int stage) const;
  Params largest_of(int stage) const;
  void deal(const LayoutCandidate& candidate);
  Bytes buffers_of(const LayoutCandidate& candidate, int stage) const;
  Bytes excess_of(int stage, const LayerCosts& costs, Bytes buffers);
  Bytes host_excess(const LayoutCandidate& candidate) const;
  Seconds send_time(const LayoutCandidate& candidate, int from, int to, Bytes bytes) const;
  void time_chunk(const LayoutCandidate& candidate, int position);
  Seconds after_passes(const LayoutCandidate& candidate, int stage, Seconds end) const;
  Seconds update_of(int stage) const;

  SearchContext& context_;
  const Workload& workload_;
  const Model& model_;
  ParallelDegrees degrees_;
  int copies_ = 0;
  double pace_ = 1;
  Params layer_;  // on average
  Params embedding_;
  Params head_;
  std::vector<Seat> seats_;
  PipelineTimes times_;
  std::vector<int> layers_;  // these three are of the sketch at hand
  std::vector<Units> units_;
  std::vector<Filled> filled_;
};

}  // namespace elsim::planner
