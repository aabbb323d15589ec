#pragma once

#include "sim/layout/shares.hpp"
#include "sim/planner/search.hpp"

namespace elsim::planner {

/// What a policy asks of each GPU, whatever the layout.
struct ReplicationOverhead {
  int copies = 0;  // that are kept of its state, given nodes enough
  Payload payload = Payload::gradients;
  bool embeddings = true;
  double sends_per_microbatch = 0;  // of gradients, to all holders, at least
  double snapshots_per_step = 0;
  bool stages_checkpoints = false;
  bool runs_forward = false;

  bool sends_gradients() const { return copies > 0 && payload == Payload::gradients && !runs_forward; }
  /// On a GPU that has `own` to send, and so many copies of `other` to take.
  Bytes buffers(const BytesPerParam& per, const Shares& own, const Shares& other, double count) const;
  friend auto operator<=>(const ReplicationOverhead&, const ReplicationOverhead&) = default;
};

/// Asks the policy to protect a small job, with micro-batches of that shape.
ReplicationOverhead replication_overhead(const Workload& workload, const SearchSpace& space,
                                         const PassShape& shape);

}  // namespace elsim::planner
