#pragma once

#include <array>

#include "sim/layout/memory.hpp"
#include "sim/layout/shares.hpp"
#include "sim/planner/layout_candidate.hpp"
#include "sim/step/idle_links.hpp"

namespace elsim::planner {

/// The parameters and activations of a stage. Parameters are summed over all GPUs of one replica.
struct StageLoad {
  Params params;
  Params largest;  // Parameters of the stage's largest unit: a layer, the embedding or the head.
  /// Activations of one GPU, with `kept` summed over the peak number of micro-batches in flight.
  Footprint activations;
};

/// Closed-form estimates of the memory and the dp traffic of a stage with a given tp and dp.
class StageModel {
 public:
  StageModel(const Workload& workload, const ParallelOptions& options, const ParallelDegrees& degrees,
             const LayoutCandidate::Part& width);

  Shares shares(const Params& params) const;
  /// Returns the memory of one GPU without redundancy. The result's `host` is what that GPU offloads.
  Memory memory(const StageLoad& load) const;

  /// Returns the number of buckets, each one collective, into which these parameters are split when their
  /// traffic overlaps the passes through `layers` layers.
  double buckets(const Params& params, double layers) const;
  /// Returns the time to all-gather the weights in `count` collectives.
  Seconds gather(const Params& params, double count) const;
  /// `scatter` returns the time to reduce the gradients within each ZeRO shard group, and `sum_across` the
  /// time to all-reduce the shards across the groups. Each uses `count` collectives.
  Seconds scatter(const Params& params, double count) const;
  Seconds sum_across(const Params& params, double count) const;

 private:
  /// The dp rings of one part of the model (dense or experts): within a shard group, and across the groups.
  struct Peers {
    Part part;
    double per_gpu = 1;  // Fraction of the part's parameters that one GPU computes with.
    Wire within;
    Wire across;
  };

  Seconds within_groups(Collective collective, Bytes each, const Params& params, double count) const;

  const Workload* workload_;
  int zero_;
  bool shard_master_;
  std::array<Peers, parts.size()> peers_{{{Part::dense}, {Part::experts}}};
};

/// Returns the number of micro-batches whose activations one chunk of the stage keeps once the pipeline is
/// full.
int in_flight(const ParallelOptions& options, int stages, int stage, int chunk, int microbatches);

}  // namespace elsim::planner
