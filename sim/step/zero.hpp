#pragma once

#include <algorithm>
#include <vector>

#include "sim/layout/placement.hpp"
#include "sim/step/collectives.hpp"

namespace elsim::inline step {

/// How many of a GPU's parameters a collective waits for when it overlaps the passes, so that latency does
/// not dominate. It is Megatron's default. ZeRO 3 cannot wait, and goes layer by layer.
constexpr double bucket_params(int zero, int peers) { return zero == 3 ? 0 : std::max(40e6, 1e6 * peers); }

/// The ZeRO collectives of one stage, for some of its parameters at a time. Dense parameters and experts have
/// peers of their own; with hybrid sharding, a group's shards are then summed across the groups.
class ZeroCollectives {
 public:
  ZeroCollectives(TaskGraph& graph, const Placement& placement, int stage);

  /// The first and last task of a series, and what it takes on idle links.
  struct PolicyRuns {
    TaskId start = no_task;
    TaskId end = no_task;
    Seconds time;
  };

  bool fills_bucket(const Params& params) const;
  bool has_gathered() const { return gathered_ != no_task; }
  /// Each follows the last of its kind, as on one stream.
  PolicyRuns gather(const Params& params);
  /// `final`: it is the step's last reduction of these parameters.
  PolicyRuns reduce(const Params& params, bool final);

 private:
  struct Peers {
    Part part;
    int group;
    double per_gpu;  // the share of the part that one GPU runs
    Communicator within;
    Communicator across;
  };

  static void append(PolicyRuns& series, TaskId& last, const Communicator& peers, Collective collective,
                     Bytes tensor);

  BytesPerParam bytes_;
  double bucket_;
  Collective reduction_ = Collective::reduce_scatter;
  std::vector<Peers> peers_;
  TaskId gathered_ = no_task;
  TaskId reduced_ = no_task;
};

}  // namespace elsim::inline step
