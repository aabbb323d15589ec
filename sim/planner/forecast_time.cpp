// The part of Forecaster that estimates step time. forecast_copies.cpp adds the policy's traffic, and
// forecast_memory.cpp estimates memory.

#include <algorithm>
#include <cmath>

#include "sim/planner/forecast.hpp"

namespace elsim::planner {

Seconds Forecaster::time_of(int stage, int layers, const LayerCosts& costs) const {
  const int all = model_.layers();
  Seconds time = costs.time(1, all + 1, slowdown_) * layers / all;
  if (stage == 0) time += costs.time(0, 1, slowdown_);
  if (stage + 1 == degrees_.pp) time += costs.time(all + 1, all + 2, slowdown_);
  return time;
}

/// Returns the time to send a tensor from stage `from` to stage `to`. `bytes` is its size on one replica of
/// `from`.
Seconds Forecaster::send_time(const LayoutCandidate& candidate, int from, int to, Bytes bytes) const {
  if (from == to) return {};
  const LayoutCandidate::Part& sender = candidate.stages[from];
  const auto [low, high] = std::minmax(from, to);
  const int gpus = std::min(candidate.gpus_of(from), candidate.gpus_of(to));
  int first = candidate.stages[low].first_gpu;
  int end = candidate.stages[high].first_gpu + candidate.gpus_of(high);
  int distance = candidate.stages[high].first_gpu - first;
  if (!stages_come_last(times_.options)) {
    first /= sender.dp;
    end /= sender.dp;
    distance /= sender.dp;
  }
  const Wire wire = line_between(workload_.cluster, first, end, gpus, distance);
  // A stage with a smaller dp than its neighbour sends to the neighbour's replicas one after another.
  return wire.latency * std::max(1.0 * candidate.stages[to].dp / sender.dp, 1.0) +
         bytes * sender.dp / gpus / wire.rate;
}

void Forecaster::time_chunk(const LayoutCandidate& candidate, int position) {
  const int stage = position % degrees_.pp;
  const int last = static_cast<int>(units_.size()) - 1;
  const Units units = units_[position];
  const LayerCosts& costs = *stages_[stage].costs;
  ChunkTimes& chunk = times_.chunks[position] = {};
  for (const Pass::Kind kind : {Pass::Kind::forward, Pass::Kind::backward, Pass::Kind::weights})
    chunk.pass[static_cast<std::size_t>(kind)] = costs.time(kind, units.first, units.end, slowdown_);
  const int domain = workload_.cluster.gpus_per_nvlink_domain();
  for (const auto& [kind, next] : {std::pair(0, position + 1), std::pair(1, position - 1)}) {
    if (next < 0 || next > last) continue;
    const int to = next % degrees_.pp;
    chunk.send[kind] = send_time(candidate, stage, to, costs.activation);
    chunk.leaves_domain[kind] =
        candidate.stages[stage].first_gpu / domain != candidate.stages[to].first_gpu / domain;
  }

  // The first replica gets the most sequences, so it determines the size of the last micro-batch.
  const int batch = workload_.training.global_batch;
  const int lanes = degrees_.dp / candidate.stages[stage].dp;
  const int sequences = batch / degrees_.dp * lanes + std::min(batch % degrees_.dp, lanes);
  chunk.last_share = 1.0 * sequences / (lanes * degrees_.micro_batch) - (times_.microbatches - 1);

  const StageModel& model = stages_[stage].model;
  Params params = params_of(units);
  if (position == last && model_.tied() && degrees_.pp > 1) params += embedding_;
  const bool bare_embedding = position == 0 && embedding_.total() == 0;
  const bool bare_head = position == last && head_.total() == 0;
  const int layers = std::max(units.end - units.first - (bare_embedding ? 1 : 0) - (bare_head ? 1 : 0), 1);
  chunk.segments = model.buckets(params, layers);
  chunk.first_segment = 1 / chunk.segments;
  if (position == 0 && !bare_embedding) {
    const double embedding = embedding_.total() / params.total();
    chunk.first_segment = chunk.segments < layers ? std::max(embedding, chunk.first_segment) : embedding;
  }
  if (workload_.training.overlap_dp) {
    chunk.gather = model.gather(params, chunk.segments);
    chunk.reduce = model.scatter(params, chunk.segments);
    if (degrees_.zero < 2) chunk.reduce += model.sum_across(params, chunk.segments);
  } else if (degrees_.zero >= 2) {
    const Seconds gather = degrees_.zero == 3 ? model.gather(params, chunk.segments) : Seconds{};
    chunk.pass[0] += gather;
    chunk.pass[1] += gather;
    chunk.pass[splits_backward(times_.options.schedule) ? 2 : 1] +=
        model.scatter(params, degrees_.zero == 3 ? chunk.segments : 1);
  }
}

/// Returns the time at which the stage's gradients are reduced, given that its passes finish at `end`.
Seconds Forecaster::after_passes(const LayoutCandidate& candidate, int stage, Seconds end) const {
  const BytesPerParam& per = workload_.training.bytes_per_param;
  const StageModel& model = stages_[stage].model;
  const Params& params = stages_[stage].load.params;
  if (!workload_.training.overlap_dp && degrees_.zero < 2) end += model.scatter(params, 1);
  if (!workload_.training.overlap_dp || degrees_.zero >= 2) end += model.sum_across(params, 1);
  if (stage == 0 && model_.tied() && degrees_.pp > 1) {
    const int last = degrees_.pp - 1;
    const double shard = stages_[last].model.shares(embedding_).gradients;
    end += send_time(candidate, last, 0, per.gradients * shard * candidate.stages[last].tp * degrees_.cp);
  }
  return end;
}

Seconds Forecaster::update_of(int stage) const {
  const StageModel& model = stages_[stage].model;
  const Params& params = stages_[stage].load.params;
  const double updated = model.shares(params).moments;
  const Seconds update =
      std::max(model_.update_time(updated) * workload_.compute_scale,
               workload_.training.optimizer.offloaded * updated / workload_.cluster.host.pcie);
  const bool gathers = degrees_.zero < 3 && !workload_.training.overlap_dp;
  return update + (gathers ? model.gather(params, 1) : Seconds{});
}

Forecast Forecaster::forecast(LayoutCandidate& candidate) {
  const Bytes excess = fit(candidate);
  times_.chunks.resize(units_.size());
  for (int position = 0; position < std::ssize(units_); ++position) time_chunk(candidate, position);
  times_.sends.resize(degrees_.pp);
  for (int stage = 0; stage < degrees_.pp; ++stage) times_.sends[stage] = sends_of(candidate, stage);
  const std::vector<Seconds>& ends = context_.path.ends(times_);
  Seconds reduced;
  Seconds update;
  for (int stage = 0; stage < degrees_.pp; ++stage) {
    reduced =
        std::max(reduced, with_last_sends(candidate, stage, after_passes(candidate, stage, ends[stage])));
    update = std::max(update, update_of(stage));
  }
  return {excess, with_snapshots(candidate, reduced + update)};
}

std::vector<Seconds> Forecaster::stage_times() const {
  std::vector<Seconds> times(degrees_.pp);
  for (int position = 0; position < std::ssize(units_); ++position)
    times[position % degrees_.pp] +=
        stages_[position % degrees_.pp].costs->time(units_[position].first, units_[position].end, slowdown_);
  return times;
}

}  // namespace elsim::planner
