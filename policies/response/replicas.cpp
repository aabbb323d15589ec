#include "policies/response/replicas.hpp"

namespace elsim::policies {
namespace {

/// Gives each pipeline entry a batch in proportion to what its pipelines had in the home layout.
void share_batch(Layout& layout, const Layout& home, Batch batch) {
  std::vector<double> shares;
  double total = 0;
  for (std::size_t i = 0; i < layout.pipelines.size(); ++i) {
    total += shares.emplace_back(static_cast<double>(home.pipelines[i].batch) * layout.pipelines[i].count /
                                 home.pipelines[i].count);
  }
  int left = batch == Batch::same ? home.batch() : static_cast<int>(total);
  for (std::size_t i = 0; i < shares.size(); ++i) {
    left -= layout.pipelines[i].batch =
        i + 1 == shares.size() ? left : static_cast<int>(left * shares[i] / total);
    total -= shares[i];
  }
}

}  // namespace

std::optional<Layout> with_most_pipelines(const Situation& situation, Batch batch) {
  const Workload& workload = situation.workload();
  const int gpus = situation.nodes() * workload.cluster.gpus_per_node;
  Layout layout = situation.home();
  if (layout.pipelines.size() == 1) {
    int& count = layout.pipelines.front().count = 1;
    count = std::min(gpus / layout.gpus(), layout.batch() / layout.lanes());
  }
  for (; !layout.pipelines.empty(); --layout.pipelines.back().count) {
    if (layout.pipelines.back().count == 0) layout.pipelines.pop_back();
    if (layout.pipelines.empty()) break;
    if (layout.gpus() > gpus) continue;
    share_batch(layout, situation.home(), batch);
    if (situation.fits(layout)) return layout;
    // Fewer replicas hold larger shards, so the first valid layout is the only one that can fit.
    if (!layout_error(workload, layout)) break;
  }
  return std::nullopt;
}

std::optional<Layout> with_stand_ins(const Situation& situation, Schedule schedule,
                                     const std::function<Runners(const Placement& whole)>& runners_in) {
  std::optional<Layout> fewer = with_most_pipelines(situation, Batch::same);
  Layout layout = situation.damaged();
  if (fewer && (fewer->lanes() >= layout.lanes() || layout.vacant.empty())) return fewer;
  layout.options.schedule = schedule;
  const Placement whole(situation.workload(), layout.whole());
  std::vector<bool> absent;
  for (const Worker& worker : whole.workers()) {
    absent.push_back(std::ranges::any_of(
        worker.gpus, [&](Place gpu) { return std::ranges::binary_search(layout.vacant, gpu.node); }));
  }
  const Runners runners = runners_in(whole);
  for (const Worker& worker : whole.workers()) {
    if (!absent[whole.index(worker)]) continue;
    layout.stand_ins.push_back({whole.index(worker), runners(worker, absent)});
    if (layout.stand_ins.back().runners.empty()) return fewer;
  }
  return situation.fits(layout) ? layout : fewer;
}

std::optional<Layout> same_shape_or_best(const Situation& situation) {
  const std::optional<Layout> same_shape = with_most_pipelines(situation, Batch::same);
  return same_shape ? same_shape : situation.most_promising();
}

}  // namespace elsim::policies
