#include "sim/planner/layout_candidate.hpp"

#include <numeric>

namespace elsim::planner {

LayoutCandidate::LayoutCandidate(const ParallelDegrees& of) : degrees(of), stages(of.pp) {
  const Narrowing& narrowing = degrees.narrowing;
  for (int stage = 0, gpus = 0; stage < degrees.pp; ++stage) {
    const bool narrow = (narrowing.in_front ? stage : degrees.pp - 1 - stage) < narrowing.stages;
    stages[stage] = {narrow ? narrowing.tp_of(degrees.tp) : degrees.tp,
                     degrees.dp / (narrow ? narrowing.dp_by : 1), gpus};
    gpus += gpus_of(stage);
  }
}

void LayoutCandidate::make_even(int layers) {
  even = true;
  for (Part& stage : stages) stage.layers = 0;
  for (int chunk = 0; const int count : spread_evenly(layers, degrees.pp * degrees.chunks))
    stages[chunk++ % degrees.pp].layers += count;
}

int LayoutCandidate::fewest_layers(int stage) const {
  return degrees.chunks - (stage == 0 || stage + 1 == degrees.pp ? 1 : 0);
}

void LayoutCandidate::layers_by_chunk(std::vector<int>& layers) const {
  const int chunks = degrees.chunks;
  if (even) {
    layers = spread_evenly(sum_of(stages, &Part::layers), degrees.pp * chunks);
    return;
  }
  layers.resize(stages.size() * chunks);
  for (int stage = 0; stage < degrees.pp; ++stage) {
    const int spare = stages[stage].layers % chunks;
    // The chunks with the embedding and the head get the fewest layers, just as when a scenario's `stages`
    // are read.
    const int first_with_more = stage == 0 ? chunks - spare : 0;
    for (int chunk = 0; chunk < chunks; ++chunk) {
      const bool more = chunk >= first_with_more && chunk < first_with_more + spare;
      layers[chunk * degrees.pp + stage] = stages[stage].layers / chunks + (more ? 1 : 0);
    }
  }
}

ParallelOptions options_of(const ParallelDegrees& degrees, ParallelOptions options) {
  options.etp = degrees.etp;
  if (degrees.chunks != options.chunks)
    options.schedule = degrees.chunks > 1 ? Schedule::interleaved : Schedule::one_f_one_b;
  options.zero = degrees.zero;
  options.cp = degrees.cp;
  options.chunks = degrees.chunks;
  return options;
}

Layout to_layout(const Workload& workload, const LayoutCandidate& candidate, const ParallelOptions& options) {
  Pipeline pipeline{0, workload.training.global_batch};
  for (const LayoutCandidate::Part& stage : candidate.stages)
    pipeline.count = std::gcd(pipeline.count, stage.dp);
  for (const LayoutCandidate::Part& stage : candidate.stages)
    pipeline.stages.push_back({{}, stage.tp, stage.dp / pipeline.count, stage.recompute});
  std::vector<int> layers;
  candidate.layers_by_chunk(layers);
  assign_chunks(*workload.model, layers, pipeline.stages);
  const ParallelDegrees& degrees = candidate.degrees;
  return {{pipeline}, degrees.micro_batch, degrees.ep, options_of(degrees, options)};
}

}  // namespace elsim::planner
