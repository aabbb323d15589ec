// The part of Forecaster that estimates the time of the policy's gradient sends and snapshots.

#include <algorithm>
#include <cmath>

#include "sim/planner/forecast.hpp"

namespace elsim::planner {
void Forecaster::adopt_sends(const Placement& placement, const ReplicationPlan& replication) {
  for (const Copy& copy : replication.copies) {
    int& every = stages_[placement.workers()[copy.worker].stage].every;
    every = std::max(every, copy.every);
  }
}

/// Returns the rate at which each GPU's copies leave its node, when those of all the node's GPUs do.
Bandwidth Forecaster::copy_rate(const LayoutCandidate& candidate, int stage) const {
  const Cluster& cluster = workload_.cluster;
  // If the job spans racks, the copies of a whole stage or of a whole node have to cross an uplink.
  const bool whole_stage = degrees_.pp > 1 && stages_come_last(times_.options);
  const int crossing = std::max(whole_stage ? candidate.gpus_of(stage) : 0, cluster.gpus_per_node);
  return std::min(cluster.inter_node.rate() / std::max(cluster.nics, cluster.gpus_per_node),
                  line_between(cluster, 0, candidate.gpus(), crossing, crossing).rate);
}

/// Returns the time in which each GPU of the stage sends the gradients of `params` parameters to all holders.
Seconds Forecaster::time_to_holders(const LayoutCandidate& candidate, int stage, double params) const {
  const Cluster& cluster = workload_.cluster;
  const int tp = candidate.stages[stage].tp;
  const int receivers = candidate.gpus_of(stage) < cluster.gpus_per_node
                            ? tp
                            : std::min(tp, candidate.stages[(stage + degrees_.pp - 1) % degrees_.pp].tp);
  const Bandwidth into_gpu = std::min(cluster.inter_node.rate() / cluster.nics, cluster.host.pcie);
  const Bandwidth rate = std::min(copy_rate(candidate, stage), into_gpu * receivers / tp);
  return workload_.training.bytes_per_param.sent_gradients * params / rate * copies_;
}

bool Forecaster::dp_leaves_domain(const LayoutCandidate& candidate, int stage) const {
  const int domain = workload_.cluster.gpus_per_nvlink_domain();
  const int first = candidate.stages[stage].first_gpu;
  return first / domain != (first + candidate.gpus_of(stage) - 1) / domain;
}

StageSends Forecaster::sends_of(const LayoutCandidate& candidate, int stage) const {
  const ReplicationOverhead& overhead = context_.overhead;
  if (!has_traffic_ || !overhead.sends_gradients()) return {};
  const double every = stages_[stage].every > 0 ? stages_[stage].every
                                                : std::round(overhead.copies / overhead.sends_per_microbatch);
  if (every >= times_.microbatches) return {};
  return {static_cast<int>(every), copies_, time_to_holders(candidate, stage, stages_[stage].sent.gradients),
          dp_leaves_domain(candidate, stage)};
}

/// Returns the time at which the stage's optimizer update can begin, given that its gradients are reduced at
/// `end`.
Seconds Forecaster::with_last_sends(const LayoutCandidate& candidate, int stage, Seconds end) const {
  if (!has_traffic_ || !context_.overhead.sends_gradients()) return end;
  const Cluster& cluster = workload_.cluster;
  const BytesPerParam& per = workload_.training.bytes_per_param;
  const double updated = stages_[stage].sent.moments;
  const Bytes on_cpu = (per.weights + 2 * (per.master + per.moments)) * updated * copies_;
  return std::max(
      end + time_to_holders(candidate, stage, updated),
      on_cpu * std::min(cluster.gpus_per_node, candidate.gpus_of(stage)) / cluster.host.memory_bandwidth);
}

/// Returns how long the stage's activations and dp traffic keep its NICs busy in a step.
Seconds Forecaster::own_traffic(const LayoutCandidate& candidate, int stage) const {
  Seconds time;
  for (int position = stage; position < std::ssize(times_.chunks); position += degrees_.pp) {
    const ChunkTimes& chunk = times_.chunks[position];
    for (const int kind : {0, 1}) {
      if (chunk.leaves_domain[kind]) time += chunk.send[kind] * (times_.microbatches - 1 + chunk.last_share);
    }
  }
  if (!dp_leaves_domain(candidate, stage)) return time;
  const StageModel& model = stages_[stage].model;
  const Params& params = stages_[stage].load.params;
  return time + model.gather(params, 1) * (degrees_.zero == 3 ? 2 * times_.microbatches : 1) +
         model.scatter(params, 1) * (degrees_.zero >= 2 ? times_.microbatches : 1) +
         model.sum_across(params, 1);
}

/// Returns the mean time of a step. A snapshot runs beside the passes and holds up only the update. Its
/// copies leave once it is complete, and training waits for them before the next.
Seconds Forecaster::with_snapshots(const LayoutCandidate& candidate, Seconds step) const {
  const ReplicationOverhead& overhead = context_.overhead;
  if (!has_traffic_ || overhead.payload == Payload::gradients) return step;
  const Cluster& cluster = workload_.cluster;
  const BytesPerParam& per = workload_.training.bytes_per_param;
  const Software& software = overhead.software;
  const bool whole = overhead.payload == Payload::state;
  Bytes snapshot;
  Seconds sent_in;  // The longest time in a step that any node spends sending its copies.
  Seconds busiest;  // The longest time in a step that any node's NICs are busy.
  Seconds on_node;  // The time that the earlier stages on the same node need to send their copies.
  for (int stage = 0, gpus = 0; stage < degrees_.pp; ++stage) {
    const Shares own = stages_[stage].model.shares(stages_[stage].load.params);
    snapshot =
        std::max(snapshot, per.weights * own.weights +
                               (whole ? per.master * own.master + per.moments * own.moments : Bytes{}));
    const Shares& sent = stages_[stage].sent;
    const Bytes copy = whole ? per.state() * sent.moments : per.weights * sent.weights;
    const Bandwidth rate = limited(copy_rate(candidate, stage), software.move.rate / cluster.gpus_per_node);
    const Seconds each = copy * copies_ / cluster.gpus_per_node / rate;
    const int free = cluster.gpus_per_node - gpus % cluster.gpus_per_node;
    const int width = candidate.gpus_of(stage);
    on_node += each * std::min(width, free);
    const Seconds sending =
        std::max(on_node, each * std::min(width - free, cluster.gpus_per_node)) * overhead.snapshots_per_step;
    // Copies that the software holds back use only a share of the NICs, and leave the rest to the step.
    busiest =
        std::max(busiest, sending * (rate / copy_rate(candidate, stage)) + own_traffic(candidate, stage));
    sent_in = std::max(sent_in, sending);
    gpus += width;
    if (width >= free) on_node = each * (gpus % cluster.gpus_per_node);
  }
  const Seconds taken_in =
      software.snapshot.fixed + snapshot / limited(cluster.host.pcie, software.snapshot.rate);
  const double snapshots = overhead.snapshots_per_step;
  // No copies flow while a snapshot is taken, and the step's own traffic leaves about this share of that time
  // unused.
  constexpr double unused = 0.25;
  return std::max({step + std::max(taken_in - step, Seconds{}) * snapshots, taken_in * snapshots + sent_in,
                   busiest + taken_in * snapshots * unused});
}

}  // namespace elsim::planner
