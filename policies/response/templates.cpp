// `templates` follows Oobleck (Jang et al., SOSP 2023). Pipelines get shorter as nodes go, borrow from each
// other to stay within one stage in length, and merge once the shortest would not fit. The batch is shared
// out by speed.

#include <cmath>
#include <numeric>

#include "policies/response/elastic.hpp"
#include "sim/layout/shares.hpp"
#include "sim/step/pass_time.hpp"

namespace elsim::policies {
namespace {

/// Returns a function that gives the layout's time for a number of sequences. Once the pipeline is full, its
/// slowest stage sets the pace.
std::function<Seconds(int)> pace_of(const Workload& workload, const Layout& layout) {
  PassTimer timer(workload);
  Seconds slowest;
  Seconds all;
  for (int stage = 0; stage < layout.stage_count(); ++stage) {
    const PassShape shape = layout.shape(stage, layout.micro_batch);
    const Seconds time = timer.through_stage(layout, stage, shape, Pass::Kind::forward) +
                         timer.through_stage(layout, stage, shape, Pass::Kind::backward);
    slowest = std::max(slowest, time);
    all += time;
  }
  const double at_once = layout.lanes() * layout.micro_batch;
  return [=](int sequences) { return all + slowest * (std::ceil(sequences / at_once) - 1); };
}

/// Joins two layouts into one, and splits the batch between them so that the slower one finishes soonest.
Layout side_by_side(const Workload& workload, Layout longer, const Layout& shorter) {
  const auto long_time = pace_of(workload, longer);
  const auto short_time = pace_of(workload, shorter);
  const int batch = workload.training.global_batch;
  const auto time = [&](int share) { return std::max(short_time(share), long_time(batch - share)); };
  int best = shorter.lanes();
  for (int share = best; share <= batch - longer.lanes(); ++share)
    best = time(share) < time(best) ? share : best;
  longer.pipelines.front().batch = batch - best;
  longer.pipelines.push_back(shorter.pipelines.front());
  longer.pipelines.back().batch = best;
  return longer;
}

std::optional<Layout> fit_templates(const Situation& situation) {
  const Workload& workload = situation.workload();
  const ParallelOptions& options = situation.home().options;
  const Grid home = situation.home().grid();
  const int worker = home.tp * options.cp;
  // The replicas that share a node, shards or experts stay together, as one of Oobleck's pipelines.
  const int sharing =
      std::lcm(expert_grid(home.tp, options.cp, home.dp, {home.ep, options.etp}).replicas_together(worker),
               std::max(options.shard_group / std::gcd(options.shard_group, options.cp), 1));
  const int width =
      std::lcm(sharing, std::gcd(home.dp, std::max(workload.cluster.gpus_per_node / worker, 1)));
  const int stages = situation.nodes() * workload.cluster.gpus_per_node / (worker * width);
  const int longest = std::max(workload.model->layers() / options.chunks, 1);
  const auto pipelines = [&](int count, int length) {
    return rectangle(workload, {home.tp, length, count * width, home.micro_batch, home.recompute, home.ep},
                     options);
  };
  for (int count = std::min(home.dp / width, stages); count > 0; --count) {
    const int length = std::min(stages / count, longest);
    const int longer = length < longest ? stages % count : 0;
    Layout layout = pipelines(count - longer, length);
    if (layout_error(workload, layout)) continue;
    if (longer > 0) layout = side_by_side(workload, pipelines(longer, length + 1), layout);
    if (situation.fits(layout)) return layout;
  }
  return std::nullopt;
}
const scenario::Registration templates_response(
    elastic("templates", 5,
            "The job keeps as many pipelines as fit, with lengths within one stage of each other, and shares "
            "the batch by their speed.",
            {.when_short = fit_templates}));

}  // namespace

}  // namespace elsim::policies
