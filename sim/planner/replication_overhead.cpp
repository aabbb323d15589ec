#include "sim/planner/replication_overhead.hpp"

namespace elsim::planner {

Bytes ReplicationOverhead::buffers(const BytesPerParam& per, const Shares& own, const Shares& other,
                                   double count) const {
  if (count == 0 || payload != Payload::gradients) return {};
  if (!runs_forward) return per.sent_gradients * (own.gradients + other.gradients * count);
  return other.replica_bytes(per) * count;
}

ReplicationOverhead replication_overhead(const Workload& workload, const SearchSpace& space,
                                         const PassShape& shape) {
  ReplicationOverhead overhead{.checkpoints_via_host = space.checkpoints_via_host};
  if (!space.replicate) return overhead;
  constexpr int nodes = 4;
  Workload small = workload;
  small.cluster.gpus_per_node = shape.tp * shape.cp;
  small.training.global_batch = nodes * shape.sequences;
  // With almost instant computation, send intervals that adapt to the compute time take their largest value.
  small.compute_scale = 1e-9;
  const Grid grid{.tp = shape.tp, .dp = nodes, .micro_batch = shape.sequences, .recompute = shape.recompute};

  const ReplicationPlan replication =
      space.replicate(Placement(small, rectangle(small, grid, {.cp = shape.cp}), numbers_below(nodes)));

  overhead.payload = replication.payload;
  overhead.runs_forward = replication.runs_forward;
  overhead.embeddings = replication.embeddings;
  overhead.software = replication.software;
  if (replication.every_steps > 0) overhead.snapshots_per_step = 1.0 / replication.every_steps;
  for (const Copy& copy : replication.copies) {
    if (copy.worker != 0) continue;
    ++overhead.copies;
    overhead.sends_per_microbatch += 1.0 / copy.every;
  }
  return overhead;
}

}  // namespace elsim::planner
