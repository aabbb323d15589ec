#include "sim/step/estimate.hpp"

#include <algorithm>

#include "sim/layout/placement.hpp"
#include "sim/step/pass_time.hpp"

namespace elsim::inline step {
namespace {

/// Returns the time to send one of the worker's micro-batches across the stage boundary at `block`, or 0 if
/// `other_stage` does not exist.
Seconds crossing(const Placement& placement, const Worker& worker, int block, int other_stage) {
  if (other_stage < 0 || other_stage == placement.stages()) return {};
  const Cluster& cluster = placement.workload().cluster;
  const Model& model = *placement.workload().model;
  const PassShape shape = placement.shape(worker, 0);
  const int node = worker.gpus.front().node;
  const int other = placement.worker(0, other_stage).gpus.front().node;
  const bool is_near = placement.fabric().nvlink_domain(node) == placement.fabric().nvlink_domain(other);
  const Interconnect& links = is_near ? cluster.intra_node : cluster.inter_node;
  const Bytes bytes =
      model.profiled_message(shape, block)
          .value_or(model.activation(shape, block) / (is_near ? static_cast<double>(worker.gpus.size()) : 1));
  return bytes / links.rate() + (links.by_size.empty() ? Seconds{} : links.latency_of(bytes));
}

}  // namespace

Seconds aceso_estimate(const Workload& workload, const Layout& layout) {
  const Placement placement(workload, layout);
  PassTimer timer(workload);
  Seconds slowest;
  Seconds sum;
  for (int stage = 0; stage < placement.stages(); ++stage) {
    const Worker& worker = placement.worker(0, stage);
    const BlockRange blocks = layout.stages()[stage].chunks.front();
    const Seconds time =
        timer.through_stage(layout, stage, placement.shape(worker, 0), Pass::Kind::forward) +
        timer.through_stage(layout, stage, placement.shape(worker, 0), Pass::Kind::backward) +
        crossing(placement, worker, blocks.first, stage - 1) +
        crossing(placement, worker, blocks.end, stage + 1);
    slowest = std::max(slowest, time);
    sum += time;
  }
  return slowest * (layout.microbatches() - 1) + sum;
}

}  // namespace elsim::inline step
