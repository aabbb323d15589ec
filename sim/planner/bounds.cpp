#include "sim/planner/bounds.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace elsim::planner {
namespace {

// Unequal stages can slightly beat an estimate for equal stages, so such estimates are scaled by this factor.
constexpr double leeway = 0.9;
// The first stage may get fewer layers than its share, so that it waits for less dp traffic. Its exposed dp
// traffic is scaled by this factor.
constexpr double thin_first_stage = 0.7;

double microbatches_of(const SearchContext& context, const ParallelDegrees& degrees) {
  // A narrow stage runs the sequences of several replicas together, which evens out their unequal shares of
  // the batch. The share is therefore rounded up only if no stage can be narrow.
  const double sequences = 1.0 * context.workload.training.global_batch / degrees.dp;
  const bool rectangular = degrees.narrowing.stages == 0 &&
                           1.0 * degrees.tp * degrees.cp * degrees.dp * degrees.pp <= context.gpus();
  return (rectangular ? std::ceil(sequences) : sequences) / degrees.micro_batch;
}

/// Returns the pipeline's length in full-width stages. It is capped by the available GPUs, because the
/// degrees may not have been narrowed to fit yet.
double length_of(const SearchContext& context, const ParallelDegrees& degrees) {
  return std::min(degrees.length(), 1.0 * context.gpus() / (degrees.tp * degrees.cp * degrees.dp));
}

double slowdown_of(const SearchContext& context, const ParallelDegrees& degrees) {
  return context.costs_cache.slowdown(
      static_cast<int>(std::lround(length_of(context, degrees) * degrees.tp * degrees.cp * degrees.dp)));
}

/// Estimates the pipeline's time per step from the time of one micro-batch on the average stage and on the
/// slowest stage.
Seconds pipeline_time(const SearchContext& context, const ParallelDegrees& degrees, Seconds average,
                      Seconds slowest) {
  const double microbatches = microbatches_of(context, degrees);
  const double others = degrees.pp - 1;
  if (splits_backward(context.space.options.schedule)) return slowest * microbatches + average * others / 4;
  if (microbatches >= degrees.pp) {
    // If the slowest stage is the first, it keeps working while the other stages fill and drain the pipeline,
    // which shrinks the bubble.
    const Seconds idle = (average * degrees.pp - slowest) * 2 - slowest * others;
    return slowest * microbatches + std::clamp(idle, Seconds{}, average * others * leeway) / degrees.chunks;
  }
  return std::max(slowest * microbatches,
                  average * (degrees.pp + (microbatches - 1) / 2 / degrees.chunks * leeway));
}

/// A number of stages with the same costs. `fixed` is the time of the embedding or the head, if they have
/// one.
struct StageKind {
  int count = 0;
  Seconds fixed;
  Seconds per_layer;
};

/// Returns the smallest time per micro-batch within which the stages can together run all layers, when each
/// stage takes only whole layers.
Seconds slowest_stage(const std::array<StageKind, 4>& kinds, int layers, Seconds average) {
  for (Seconds time = average;;) {
    double done = 0;
    Seconds next{std::numeric_limits<double>::infinity()};
    for (const auto& [count, fixed, per_layer] : kinds) {
      if (count == 0) continue;
      const double whole = std::max(std::floor((time - fixed) / per_layer + 1e-6), 0.0);
      done += count * whole;
      next = std::min(next, fixed + per_layer * (whole + 1));
    }
    if (!(done < layers)) return time;
    time = next;
  }
}

}  // namespace

Seconds spread_bound(const SearchContext& context, const ParallelDegrees& degrees, Seconds per_sequence) {
  const Seconds each =
      per_sequence * slowdown_of(context, degrees) * degrees.micro_batch / length_of(context, degrees);
  return pipeline_time(context, degrees, each, each);
}

std::optional<Seconds> layer_bound(SearchContext& context, const ParallelDegrees& degrees) {
  const Narrowing& narrowing = degrees.narrowing;
  const auto& wide = context.choices(degrees.micro_batch, degrees.tp, degrees.cp, degrees.experts());
  const auto& narrow = context.choices(degrees.micro_batch * narrowing.dp_by, narrowing.tp_of(degrees.tp),
                                       degrees.cp, degrees.experts());
  if (wide.empty() || narrow.empty()) return std::nullopt;
  const int layers = context.workload.model->layers();
  const double slowdown = slowdown_of(context, degrees);
  if (degrees.pp == 1) return wide.front()->time(0, layers + 2, slowdown) * microbatches_of(context, degrees);

  const auto kind = [&](bool is_narrow, int count, int first_unit, int end_unit) {
    const LayerCosts& costs = *(is_narrow ? narrow : wide).front();
    return StageKind{count, costs.time(first_unit, end_unit, slowdown),
                     costs.time(1, layers + 1, slowdown) / layers};
  };
  const int inner = std::max(narrowing.stages - 1, 0);
  const std::array kinds{kind(narrowing.stages > 0 && narrowing.in_front, 1, 0, 1),
                         kind(narrowing.stages > 0 && !narrowing.in_front, 1, layers + 1, layers + 2),
                         kind(true, inner, 0, 0), kind(false, degrees.pp - 2 - inner, 0, 0)};
  double work = layers;
  double speed = 0;
  for (const auto& [count, fixed, per_layer] : kinds) {
    if (per_layer == Seconds{}) return Seconds{};
    work += count * (fixed / per_layer);
    speed += count / per_layer.value;
  }
  const Seconds average{work / speed};
  return pipeline_time(context, degrees, average, slowest_stage(kinds, layers, average));
}

bool state_fits(const SearchContext& context, const ParallelDegrees& degrees) {
  const Workload& workload = context.workload;
  const Params all = workload.model->params({0, workload.model->blocks()});
  const StageModel stage(workload, context.space.options, degrees, {degrees.tp, degrees.dp});
  return stage.memory({{all.dense / degrees.pp, all.experts / degrees.pp}}).total() <=
         workload.cluster.gpu.memory;
}

std::optional<Seconds> sharded_bound(SearchContext& context, const ParallelDegrees& degrees, Seconds bound) {
  const Workload& workload = context.workload;
  const Model& model = *workload.model;
  const ParallelOptions options = options_of(degrees, context.space.options);
  const StageModel stage(workload, options, degrees, {degrees.tp, degrees.dp});
  const Params all = model.params({0, model.blocks()});
  const Params own{all.dense / degrees.length(), all.experts / degrees.length()};
  const double layers = model.layers() / degrees.length();
  const int microbatches = static_cast<int>(std::ceil(microbatches_of(context, degrees)));

  // Memory is checked for a stage past the middle of the pipeline. Earlier stages have at least as many
  // micro-batches in flight, so if this stage does not fit, most stages do not.
  double flying = 0;
  for (int chunk = 0; chunk < degrees.chunks; ++chunk)
    flying += in_flight(options, degrees.pp, degrees.pp * 3 / 5, chunk, microbatches);
  const int copies =
      std::min(context.overhead.copies, workload.cluster.nodes_for(degrees.tp * degrees.cp * degrees.dp) - 1);
  const Bytes buffers = context.overhead.buffers(workload.training.bytes_per_param, stage.shares(own),
                                                 stage.shares(own), copies);
  const auto& choices = context.choices(degrees.micro_batch, degrees.tp, degrees.cp, degrees.experts());
  const auto enough = std::ranges::find_if(choices, [&](const LayerCosts* costs) {
    const Memory memory = stage.memory(
        {own, {}, {costs->layer.kept * flying / degrees.chunks * layers, {}, costs->layer.workspace}});
    return (memory.total() + buffers) * (degrees.pp > 1 ? leeway : 1) <= workload.cluster.gpu.memory;
  });
  if (enough == choices.end()) return std::nullopt;
  if (enough != choices.begin()) {
    const auto time = [&](const LayerCosts* costs) { return costs->time(0, model.layers() + 2, 1); };
    bound = bound * ((time(*enough) + time(*(enough - 1))) / 2 / time(choices.front()));
  }

  const bool overlaps = workload.training.overlap_dp;
  const double count = overlaps ? stage.buckets(own, layers) : 1;
  const Seconds gather = stage.gather(own, count);
  const Seconds scatter = stage.scatter(own, count);
  const Seconds across = stage.sum_across(own, count);
  const Seconds dp = gather * (degrees.zero == 3 ? 2 * microbatches : 1) +
                     scatter * (degrees.zero >= 2 ? microbatches : 1) + across;
  // The first stage can hide its first all-gather behind only one chunk's forward pass, and its last
  // reduction behind only one chunk's backward pass.
  const auto exposed = [&](Seconds traffic, double of_microbatch) {
    return std::max(traffic / std::max(layers, 1.0),
                    (traffic - bound * of_microbatch / microbatches) / degrees.chunks);
  };
  const Seconds ends =
      (exposed(gather, 0.35) + exposed(scatter + across, 0.75)) * (degrees.pp > 1 ? thin_first_stage : 1);
  const Seconds beside = std::min(dp, bound / (degrees.zero >= 2 ? 2 : 2 * microbatches));
  const Seconds both =
      overlaps ? std::max(dp, bound + beside * model.interference() * leeway + ends) : bound + dp * leeway;
  return both + model.update_time(stage.shares(own).moments) * workload.compute_scale;
}

}  // namespace elsim::planner
