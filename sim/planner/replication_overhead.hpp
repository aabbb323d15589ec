#pragma once

#include "sim/layout/shares.hpp"
#include "sim/planner/search.hpp"

namespace elsim::planner {

/// The redundancy work that a policy puts on each GPU, summarized independently of the layout.
struct ReplicationOverhead {
  int copies = 0;  // Number of copies of each GPU's state, if there are enough nodes.
  Payload payload = Payload::gradients;
  bool embeddings = true;
  /// Lower bound on the gradient sends per micro-batch, summed over all holders.
  double sends_per_microbatch = 0;
  double snapshots_per_step = 0;
  Software software;  // The costs of taking snapshots and of sending them.
  /// Whether checkpoints are staged in host memory.
  bool checkpoints_via_host = false;
  /// Whether holders keep a copy on their GPUs and repeat its forward passes.
  bool runs_forward = false;

  bool sends_gradients() const { return copies > 0 && payload == Payload::gradients && !runs_forward; }
  /// Returns the redundancy memory of a GPU that sends `own` and receives `count` copies of `other`.
  Bytes buffers(const BytesPerParam& per, const Shares& own, const Shares& other, double count) const;
  friend auto operator<=>(const ReplicationOverhead&, const ReplicationOverhead&) = default;
};

/// Measures the overhead by asking the policy for the ReplicationPlan of a small job whose micro-batches have
/// this shape.
ReplicationOverhead replication_overhead(const Workload& workload, const SearchSpace& space,
                                         const PassShape& shape);

}  // namespace elsim::planner
