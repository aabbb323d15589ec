#pragma once

#include <array>

#include "sim/layout/memory.hpp"
#include "sim/layout/shares.hpp"
#include "sim/planner/layout_candidate.hpp"
#include "sim/step/idle_links.hpp"

namespace elsim::planner {

/// What a stage holds, over all the GPUs of one replica.
struct StageLoad {
  Params params;
  Params largest;         // layer, embedding or head
  Footprint activations;  // of one GPU, with `kept` at its peak
};

/// Closed forms for the memory and the dp traffic of a stage of one width.
class StageModel {
 public:
  StageModel(const Workload& workload, const ParallelOptions& options, const ParallelDegrees& degrees,
             const LayoutCandidate::Part& width);

  Shares shares(const Params& params) const;
  /// Of one GPU, with no protection. `host` is what it offloads.
  Memory memory(const StageLoad& load) const;

  /// Whether ZeRO has peers to shard over.
  bool shards() const { return peers_[0].within.ranks > 1; }
  /// How many collectives those parameters go in when they overlap the passes through so many layers.
  double buckets(const Params& params, double layers) const;
  /// In so many collectives.
  Seconds gather(const Params& params, double count) const;
  /// Within the groups that shard, and then across them.
  Seconds scatter(const Params& params, double count) const;
  Seconds sum_across(const Params& params, double count) const;

 private:
  struct Peers {
    double per_gpu = 1;  // the share of the part that one GPU runs
    Wire within;
    Wire across;
  };

  const Workload* workload_;
  int zero_;
  bool shard_master_;
  std::array<Peers, parts.size()> peers_;
};

/// How many micro-batches a chunk of the stage keeps activations for when the pipeline has filled.
int in_flight(const ParallelOptions& options, int stages, int stage, int chunk, int microbatches);

}  // namespace elsim::planner
