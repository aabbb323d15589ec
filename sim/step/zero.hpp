#pragma once

#include <algorithm>
#include <vector>

#include "sim/layout/placement.hpp"
#include "sim/step/collectives.hpp"

namespace elsim::inline step {

/// Returns the bucket size in parameters per GPU. A collective that overlaps the passes waits for a full
/// bucket, so that latency does not dominate. The size is Megatron's default. ZeRO 3 cannot wait, and goes
/// layer by layer.
constexpr double bucket_params(int zero, int peers) { return zero == 3 ? 0 : std::max(40e6, 1e6 * peers); }

/// Adds the ZeRO collectives of one stage, for some of its parameters at a time. Dense parameters and experts
/// have separate sets of peers. With hybrid sharding, each group's shards are then summed across the groups.
class ZeroCollectives {
 public:
  ZeroCollectives(TaskGraph& graph, const Placement& placement, int stage);

  /// The first and the last task of a series of collectives, and the series' time on idle links.
  struct Series {
    TaskId start = no_task;
    TaskId end = no_task;
    Seconds time;
  };

  bool fills_bucket(const Params& params) const;
  bool has_gathered() const { return gathered_ != no_task; }
  /// Adds the all-gather of these parameters' weights. It starts after the previous gather, as on one stream.
  Series gather(const Params& params);
  /// Adds the reduction of these parameters' gradients, after the previous reduction. `final` marks the
  /// step's last reduction of them, which also sums across the shard groups.
  Series reduce(const Params& params, bool final);

 private:
  /// The communicators for one part of the parameters: within a shard group, and across the groups.
  struct Peers {
    Part part;
    int group;
    double per_gpu;  // Fraction of the part's parameters that one GPU runs.
    Communicator within;
    Communicator across;
  };

  static void append(Series& series, TaskId& last, const Communicator& peers, Collective collective,
                     Bytes tensor);

  BytesPerParam bytes_;
  double bucket_;
  Collective reduction_ = Collective::reduce_scatter;
  std::vector<Peers> peers_;
  TaskId gathered_ = no_task;
  TaskId reduced_ = no_task;
};

}  // namespace elsim::inline step
