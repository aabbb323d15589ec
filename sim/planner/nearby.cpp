// Implements `layouts_near` (see search.hpp), which finds layouts that a job can reach by moving little
// state.

#include <algorithm>
#include <utility>

#include "sim/planner/search.hpp"

namespace elsim::planner {
namespace {

/// Returns a layout that repeats the first pipeline of `current` as often as the GPUs and the batch allow, or
/// nothing if no such layout is valid.
std::optional<Layout> with_most_replicas(const Workload& workload, const Layout& current, int gpus) {
  Layout layout = current.with_only(current.pipelines.front());
  Pipeline& pipeline = layout.pipelines.front();
  pipeline.batch = workload.training.global_batch;
  pipeline.count = 1;
  for (pipeline.count = std::min(gpus / layout.gpus(), pipeline.batch / layout.lanes()); pipeline.count > 0;
       --pipeline.count) {
    if (!layout_error(workload, layout)) return layout;
  }
  return std::nullopt;
}

}  // namespace

std::vector<RankedLayout> layouts_near(const Workload& workload, const SearchSpace& space,
                                       const Layout& current, const Trial& trial) {
  std::vector<RankedLayout> near;
  const auto is_new = [&](const Layout& layout) {
    return std::ranges::count(near, layout, &RankedLayout::layout) == 0;
  };
  const Cluster& cluster = workload.cluster;
  const auto offer = [&](const Layout& layout) {
    if (!is_new(layout)) return;
    const Bytes room = layout == current ? cluster.gpu.memory : cluster.plannable_memory();
    if (const std::optional<Seconds> step = trial(layout, room)) near.push_back({layout, *step});
  };
  const int gpus = space.nodes * workload.cluster.gpus_per_node;
  if (current.gpus() <= gpus) offer(current);
  if (const std::optional<Layout> layout = with_most_replicas(workload, current, gpus)) offer(*layout);

  const std::vector<Stage>& stages = current.pipelines.front().stages;
  SearchSpace kept = space;
  kept.leaders = kept.trials = 1;
  kept.raises_zero = false;
  kept.searches_again = kept.descends = SearchSpace::When::never;
  kept.pins.tp = std::ranges::max(stages, {}, &Stage::tp).tp;
  kept.pins.cp = current.options.cp;
  kept.pins.ep = current.ep;
  kept.pins.zero = current.options.zero;
  kept.pins.chunks = current.options.chunks;
  for (const auto& [pin, size] :
       {std::pair(&Pins::dp, current.lanes()), std::pair(&Pins::pp, static_cast<int>(stages.size()))}) {
    SearchSpace narrow = kept;
    narrow.pins.*pin = size;
    for (RankedLayout& leader : rank_layouts(workload, narrow, trial).leaders) {
      if (is_new(leader.layout)) near.push_back(std::move(leader));
    }
  }
  std::ranges::stable_sort(near, {}, &RankedLayout::step);
  return near;
}

}  // namespace elsim::planner
