#include "sim/reconfig/search/burden.hpp"

#include <numeric>

namespace elsim {

Bytes Burden::buffers(const BytesPerParam& per, const Shares& own, const Shares& other, double count) const {
  if (count == 0 || payload != Payload::gradients) return {};
  if (!runs_forward) return per.weights * (own.gradients + other.gradients * count);
  return (per.weights * (other.weights + other.gradients) + per.master * other.master +
          per.moments * other.moments) *
         count;
}

Burden burden_of(const Workload& workload, const SearchSpace& space, const PassShape& shape) {
  Burden burden{.stages_checkpoints = space.stages_checkpoints};
  if (!space.protect) return burden;
  constexpr int nodes = 4;
  Workload small = workload;
  small.cluster.gpus_per_node = shape.tp * shape.cp;
  small.training.global_batch = nodes * shape.sequences;
  small.compute_scale = 1e-9;  // intervals that follow the speed of computation come out at their longest
  const Grid grid{.tp = shape.tp, .dp = nodes, .micro_batch = shape.sequences, .recompute = shape.recompute};
  std::vector<int> racks(nodes);
  std::iota(racks.begin(), racks.end(), 0);
  const Protection protection =
      space.protect(Placement(small, rectangle(small, grid, {.cp = shape.cp}), racks));

  burden.payload = protection.payload;
  burden.runs_forward = protection.runs_forward;
  burden.embeddings = protection.embeddings;
  if (protection.every_steps > 0) burden.snapshots_per_step = 1.0 / protection.every_steps;
  for (const Copy& copy : protection.copies) {
    if (copy.worker != 0) continue;
    ++burden.copies;
    burden.sends_per_microbatch += 1.0 / copy.every;
  }
  return burden;
}

}  // namespace elsim
