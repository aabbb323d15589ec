#include "sim/planner/descent.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "sim/planner/degree_space.hpp"
#include "sim/planner/effort.hpp"

namespace elsim::planner {
namespace {

// The way to a better layout may lead over layouts that are slower than the best by this fraction.
constexpr double widest_detour = 0.15;
// Laying a worker out costs about as much as simulating this many passes.
constexpr double passes_per_worker = 10;

/// Lists the candidates that differ from one by a single change, which the search space allows.
class Neighbours {
 public:
  Neighbours(const SearchContext& context, const LayoutCandidate& origin)
      : space_(context.space), origin_(origin) {
    change_settings(divide_up(context.workload.training.global_batch, origin.degrees.dp));
    if (!space_.uneven || origin.degrees.chunks > 1) return;
    for (int stage = 0; stage < origin.degrees.pp; ++stage) {
      move_layer(stage, stage - 1);
      move_layer(stage, stage + 1);
      if (!has_free_widths(space_, origin.degrees.pp)) continue;
      change_width(stage);
      if (!space_.pins.pp) split_or_merge(stage);
    }
  }

  std::vector<LayoutCandidate> all;

 private:
  using Part = LayoutCandidate::Part;

  std::vector<Part>& stages_of_new() {
    all.push_back(origin_);
    all.back().even = false;
    return all.back().stages;
  }

  /// Returns the ways to give the stage `factor` times its GPUs by halving or doubling its tp, its dp or
  /// both.
  std::vector<Part> resized(const Part& stage, double factor) const {
    std::vector<Part> parts;
    for (const double by : {0.5, 1.0, 2.0}) {
      const double tp = stage.tp * by;
      const double dp = stage.dp * factor / by;
      const bool is_whole =
          tp == std::floor(tp) && dp == std::floor(dp) && dp <= 2 * stage.dp && 2 * dp >= stage.dp;
      if (is_whole && space_.pins.tp.value_or(tp) == tp && space_.pins.dp.value_or(dp) == dp)
        parts.push_back({static_cast<int>(tp), static_cast<int>(dp), 0, stage.layers, stage.recompute});
    }
    return parts;
  }

  /// The micro-batch size and the ZeRO stage trade memory for time, so they may change together.
  void change_settings(int sequences) {
    const int now = origin_.degrees.micro_batch;
    for (const int size :
         {now / 2, now - 1, now, std::min(now + 1, sequences), std::min(now * 2, sequences)}) {
      if (size == 0 || space_.pins.micro_batch.value_or(size) != size) continue;
      for (int zero = lowest_zero(space_); zero <= space_.pins.zero.value_or(3); ++zero) {
        ParallelDegrees& degrees = all.emplace_back(origin_).degrees;
        degrees.micro_batch = size;
        degrees.zero = zero;
      }
    }
  }

  void move_layer(int from, int to) {
    if (to < 0 || to == origin_.degrees.pp) return;
    std::vector<Part>& stages = stages_of_new();
    --stages[from].layers;
    ++stages[to].layers;
  }

  void change_width(int stage) {
    for (const double factor : {0.5, 1.0, 2.0}) {
      for (const Part& part : resized(origin_.stages[stage], factor)) stages_of_new()[stage] = part;
    }
  }

  /// Cuts the stage into two of half its width, or joins it with the next into one of twice its width.
  void split_or_merge(int stage) {
    for (Part half : resized(origin_.stages[stage], 0.5)) {
      std::vector<Part>& stages = stages_of_new();
      stages[stage] = half;
      half.layers /= 2;
      stages[stage].layers -= half.layers;
      stages.insert(stages.begin() + stage + 1, half);
      ++all.back().degrees.pp;
    }
    if (stage + 1 == origin_.degrees.pp) return;
    for (Part both : resized(origin_.stages[stage], 2)) {
      std::vector<Part>& stages = stages_of_new();
      both.layers += stages[stage + 1].layers;
      stages[stage + 1] = both;
      stages.erase(stages.begin() + stage);
      --all.back().degrees.pp;
    }
  }

  const SearchSpace& space_;
  const LayoutCandidate& origin_;
};

/// Returns the candidate's layout, if it is valid and keeps to the rules of `rank_layouts`.
std::optional<Layout> allowed_layout(const SearchContext& context, const LayoutCandidate& candidate) {
  const Workload& workload = context.workload;
  int gpus = 0;
  for (int stage = 0; stage < candidate.degrees.pp; ++stage) {
    const LayoutCandidate::Part& part = candidate.stages[stage];
    if (part.layers < candidate.fewest_layers(stage)) return std::nullopt;
    if (!context.space.pins.tp && part.tp > workload.cluster.gpus_per_nvlink_domain()) return std::nullopt;
    gpus += candidate.gpus_of(stage);
  }
  if (gpus > context.gpus()) return std::nullopt;
  Layout layout = to_layout(workload, candidate, context.space.options);
  if (layout_error(workload, layout) || context.protects_nothing(layout)) return std::nullopt;
  return layout;
}

}  // namespace

std::optional<RankedLayout> descend(const SearchContext& context, const Trial& trial,
                                    const std::vector<Timed>& starts, double passes) {
  std::multimap<Seconds, LayoutCandidate> open;
  std::set<Layout> seen;
  for (const Timed& start : starts) {
    open.emplace(start.step, start.candidate);
    seen.insert(to_layout(context.workload, start.candidate, context.space.options));
  }
  std::optional<RankedLayout> best;
  Seconds least = open.begin()->first;
  while (!open.empty() && open.begin()->first < least * (1 + widest_detour)) {
    const LayoutCandidate origin = std::move(open.extract(open.begin()).mapped());
    for (LayoutCandidate& candidate : Neighbours(context, origin).all) {
      std::optional<Layout> layout = allowed_layout(context, candidate);
      if (!layout || !seen.insert(*layout).second) continue;
      passes -=
          passes_in(context.workload, *layout) + passes_per_worker * layout->lanes() * candidate.degrees.pp;
      if (passes < 0) return best;
      const std::optional<Seconds> step = trial(*layout, context.room);
      if (!step) continue;
      if (*step < least * (1 - negligible_gain)) best = {*std::move(layout), least = *step};
      open.emplace(*step, std::move(candidate));
    }
  }
  return best;
}

}  // namespace elsim::planner
