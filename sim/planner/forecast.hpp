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

/// The inputs and caches that all forecasts of one search share.
struct SearchContext {
  const Workload& workload;
  const SearchSpace& space;
  LayerCostCache& costs_cache;
  CriticalPath& path;
  Bytes room;  // Memory that a layout may use on each GPU.
  ReplicationOverhead overhead;
  std::map<std::tuple<int, int, int, ExpertSizes>, std::vector<const LayerCosts*>> known_choices;

  /// Returns the layer costs under each allowed recomputation mode, fastest first. A slower mode is listed
  /// only if it saves memory.
  const std::vector<const LayerCosts*>& choices(int sequences, int tp, int cp, ExpertSizes ep);
  int gpus() const { return space.nodes * workload.cluster.gpus_per_node; }
  /// Whether the layout is on one node, where the policy's copies have no holder, although there are more
  /// nodes.
  bool protects_nothing(const Layout& layout) const {
    return overhead.copies > 0 && space.nodes > 1 && nodes_of(workload, layout) == 1;
  }
};

/// An analytic estimate of a layout's memory shortfall and step time. Forecasts compare by shortfall first.
struct Forecast {
  Bytes excess;  // Bytes that do not fit, summed over one GPU of each stage and the average host.
  Seconds step;  // The step time is optimistic, because it ignores most contention for links.

  bool fits() const { return excess == Bytes{}; }
  friend auto operator<=>(const Forecast&, const Forecast&) = default;
};

/// Estimates memory and step time, without simulation, for different splits of the layers over the stages of
/// one ParallelDegrees.
class Forecaster {
 public:
  /// The cost models of one stage, and its part of the current candidate.
  struct StageState {
    StageModel model;
    /// The stage's recomputation modes; empty if the model rejects the stage's shape.
    std::span<const LayerCosts* const> choices;
    StageLoad load;
    Shares sent;  // Numbers of parameters whose state each GPU sends to the holders of its copies.
    const LayerCosts* costs = nullptr;
    int every = 0;  // The most micro-batches between gradient sends, or 0 until `adopt_sends` is called.
  };

  Forecaster(SearchContext& context, const ParallelDegrees& degrees);

  /// Returns whether the model rejects the shape of some stage.
  bool refused() const { return stages_.front().choices.empty() || stages_.back().choices.empty(); }
  /// Gives each stage the least recomputation with which it fits, and returns the bytes that still do not
  /// fit.
  Bytes fit(LayoutCandidate& candidate);
  /// Calls `fit`, and then estimates the step time.
  Forecast forecast(LayoutCandidate& candidate);
  /// Returns each stage's time for one micro-batch, for the candidate last passed to `fit` or `forecast`.
  std::vector<Seconds> stage_times() const;

  /// Makes later forecasts assume that each stage sends gradients as often as `replication` says.
  void adopt_sends(const Placement& placement, const ReplicationPlan& replication);
  /// Makes later forecasts leave out the time of the policy's sends and snapshots, but not their memory.
  void omit_traffic() { has_traffic_ = false; }

  /// `holds` returns whether the stage has memory for this many layers, and `time_of` returns its time for
  /// one micro-batch. Both treat every layer as an average layer.
  bool holds(int stage, int layers, const LayerCosts& costs) const;
  Seconds time_of(int stage, int layers, const LayerCosts& costs) const;
  const std::vector<StageState>& stages() const { return stages_; }

 private:
  /// A range [first, end) of units, numbered as in LayerCosts.
  struct Units {
    int first = 0;
    int end = 0;
  };

  BlockRange blocks_of(Units units) const { return blocks_of_units(model_, units.first, units.end); }
  Params params_of(Units units) const { return model_.params(blocks_of(units)); }
  Params ends_of(int stage) const;
  Params largest_of(int stage) const;
  void assign_layers(const LayoutCandidate& candidate);
  Bytes buffers_of(const LayoutCandidate& candidate, int stage) const;
  Bytes excess_of(int stage, const LayerCosts& costs, Bytes buffers);
  Bytes host_excess(const LayoutCandidate& candidate) const;
  Seconds send_time(const LayoutCandidate& candidate, int from, int to, Bytes bytes) const;
  void time_chunk(const LayoutCandidate& candidate, int position);
  Bandwidth copy_rate(const LayoutCandidate& candidate, int stage) const;
  Seconds time_to_holders(const LayoutCandidate& candidate, int stage, double params) const;
  StageSends sends_of(const LayoutCandidate& candidate, int stage) const;
  Seconds after_passes(const LayoutCandidate& candidate, int stage, Seconds end) const;
  Seconds with_last_sends(const LayoutCandidate& candidate, int stage, Seconds end) const;
  bool dp_leaves_domain(const LayoutCandidate& candidate, int stage) const;
  Seconds own_traffic(const LayoutCandidate& candidate, int stage) const;
  Seconds with_snapshots(const LayoutCandidate& candidate, Seconds step) const;
  Seconds update_of(int stage) const;

  SearchContext& context_;
  const Workload& workload_;
  const Model& model_;
  ParallelDegrees degrees_;
  int copies_ = 0;
  bool has_traffic_ = false;
  double slowdown_ = 1;
  Params layer_;  // Parameters of an average layer.
  Params embedding_;
  Params head_;
  std::vector<StageState> stages_;
  PipelineTimes times_;
  // The next two members describe the current candidate.
  std::vector<int> layers_;
  std::vector<Units> units_;
};

}  // namespace elsim::planner
