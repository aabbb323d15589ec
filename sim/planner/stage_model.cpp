#include "sim/planner/stage_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sim/step/zero.hpp"

namespace elsim::planner {

StageModel::StageModel(const Workload& workload, const ParallelOptions& options,
                       const ParallelDegrees& degrees, const LayoutCandidate::Part& width)
    : workload_(&workload), zero_(degrees.zero), shard_master_(options.shard_master) {
  const int gaps = stages_come_last(options) ? 1 : degrees.pp;
  const int first = gaps == 1 ? width.first_gpu : 0;
  const int gpus = width.tp * degrees.cp * width.dp * gaps;
  for (const Part part : parts) {
    if (part == Part::experts && workload.model->experts() == 0) continue;
    const int pieces = part == Part::experts
                           ? expert_grid(width.tp, degrees.cp, width.dp, degrees.experts()).pieces()
                           : width.tp;
    const int peers = width.dp * degrees.cp * width.tp / pieces;
    const int group = zero_ == 0 ? 1 : std::gcd(peers, options.shard_group);
    const int stride = pieces * gaps;
    peers_[static_cast<std::size_t>(part)] = {
        part, 1.0 / pieces, ring_over(workload.cluster, {group, stride, first, gpus}),
        ring_over(workload.cluster, {peers / group, stride * group, first, gpus})};
  }
}

Shares StageModel::shares(const Params& params) const {
  double run = 0;
  double shard = 0;
  for (const Peers& peers : peers_) {
    run += params.of(peers.part) * peers.per_gpu;
    shard += params.of(peers.part) * peers.per_gpu / peers.within.ranks;
  }
  return {run, zero_ >= 3 ? shard : run, zero_ >= 2 ? shard : run, shard_master_ ? shard : run, shard};
}

Memory StageModel::memory(const StageLoad& load) const {
  const Shares unit = shares(load.largest);
  return gpu_memory(*workload_, shares(load.params), unit.run, unit.moments, load.activations);
}

double StageModel::buckets(const Params& params, double layers) const {
  const double run = shares(params).run;
  const double bucket = bucket_params(zero_, peers_[0].within.ranks * peers_[0].across.ranks);
  return run > 0 ? std::max(layers / (std::floor(bucket / run * layers) + 1), std::min(layers, 1.0)) : layers;
}

/// Returns the time of `count` collectives within the shard groups, on `each` bytes per parameter.
Seconds StageModel::within_groups(Collective collective, Bytes each, const Params& params,
                                  double count) const {
  return sum_of(peers_, [&](const Peers& peers) {
    return peers.within.time(collective, each * params.of(peers.part) * peers.per_gpu, count);
  });
}

Seconds StageModel::gather(const Params& params, double count) const {
  return within_groups(Collective::all_gather, workload_->training.bytes_per_param.weights, params, count);
}

Seconds StageModel::scatter(const Params& params, double count) const {
  const bool whole = zero_ == 1 && !workload_->model->scatters_gradients();
  return within_groups(whole ? Collective::all_reduce : Collective::reduce_scatter,
                       workload_->training.bytes_per_param.gradients, params, count);
}

Seconds StageModel::sum_across(const Params& params, double count) const {
  return sum_of(peers_, [&](const Peers& peers) {
    const double shard = params.of(peers.part) * peers.per_gpu / peers.within.ranks;
    return peers.across.time(Collective::all_reduce, workload_->training.bytes_per_param.gradients * shard,
                             count);
  });
}

int in_flight(const ParallelOptions& options, int stages, int stage, int chunk, int microbatches) {
  if (options.schedule == Schedule::gpipe) return microbatches;
  if (options.schedule == Schedule::dualpipe) return std::min(stages + 1, microbatches);
  if (options.schedule == Schedule::zero_bubble) return std::min(stages, microbatches);
  const int chunks = options.chunks;
  if (chunks == 1) return std::min(stages - stage, microbatches);
  // The forward passes before the first backward pass go through the chunks in groups of `stages`
  // micro-batches.
  const int ahead = 1 + 2 * (stages - stage - 1) + (chunks - 1) * stages;
  const auto of_group = [&](int group) {
    return std::clamp(ahead - (group * chunks + chunk) * stages, 0, stages);
  };
  return std::min(of_group(0) + of_group(1), microbatches);
}

}  // namespace elsim::planner
