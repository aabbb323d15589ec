#include "analysis/inspect/memory_report.hpp"

#include <fmt/format.h>

#include "sim/base/input_error.hpp"
#include "sim/layout/nvlink_groups.hpp"
#include "sim/layout/shares.hpp"
#include "sim/planner/layout_evaluator.hpp"
#include "sim/scenario/sections.hpp"

namespace elsim::inspect {
namespace {

std::vector<Memory> stage_memory(const Workload& workload, const Layout& layout,
                                 const policy::PolicySpec* policy) {
  const Placement placement(workload, layout);
  if (policy == nullptr) return memory_by_stage(placement, {});
  return memory_by_stage(placement, policy->replicate(placement), policy->checkpoint_memory(placement));
}

/// Finds changes that make a layout fit in memory. It tries each option alone, starting from its mildest
/// value, and then deeper pipelines.
class Remedies {
 public:
  Remedies(const Workload& workload, const Layout& layout, const policy::PolicySpec* policy)
      : workload_(workload), layout_(layout), policy_(policy) {}

  std::vector<std::string> find() && {
    change_each_option();
    offload();
    if (is_rectangle(workload_, layout_)) reshape();
    return std::move(found_);
  }

 private:
  /// Returns whether the changed layout fits, and records the change if it does.
  bool try_change(const Workload& workload, const Layout& layout, std::string change) {
    const bool fits = !layout_error(workload, layout) &&
                      !memory_shortage(workload.cluster, stage_memory(workload, layout, policy_));
    if (fits) found_.push_back(std::move(change));
    return fits;
  }

  void change_each_option() {
    Layout layout = layout_;
    while (layout.micro_batch > 1) {
      layout.micro_batch /= 2;
      if (try_change(workload_, layout, fmt::format("layout.micro_batch={}", layout.micro_batch))) break;
    }
    for (layout = layout_; layout.options.zero < 3;) {
      ++layout.options.zero;
      if (try_change(workload_, layout, fmt::format("layout.zero={}", layout.options.zero))) break;
    }
    layout = layout_;
    layout.options.sequence_parallel = true;
    try_change(workload_, layout, "layout.sequence_parallel=true");
    layout = layout_;
    const std::string listed = layout.pipelines.size() > 1 ? "pipelines.*.stages.*." : "stages.*.";
    const std::string key = "layout." + (is_rectangle(workload_, layout) ? "" : listed) + "recompute=";
    for (const Recompute recompute : {Recompute::selective, Recompute::full}) {
      for (Pipeline& pipeline : layout.pipelines) {
        for (Stage& stage : pipeline.stages) stage.recompute = recompute;
      }
      if (try_change(workload_, layout, key + scenario::to_text(recompute))) break;
    }
  }

  void offload() {
    Workload workload = workload_;
    Training& training = workload.training;
    if (training.bytes_per_param.moments != Bytes{8}) return;  // only Adam's two fp32 moments are tried
    training.optimizer.offloaded = training.bytes_per_param.moments;
    try_change(workload, layout_, "training.optimizer.offload=[m, v]");
  }

  /// Tries more pipeline stages on the same GPUs, and then, if no remedy has been found at all, on more GPUs.
  void reshape() {
    const Grid stated = layout_.grid();
    const int longest = workload_.model->layers() / layout_.options.chunks;
    for (Grid grid = stated; grid.dp % 2 == 0 && 2 * grid.pp <= longest;) {
      grid.dp /= 2;
      grid.pp *= 2;
      if (try_change(workload_, rectangle(workload_, grid, layout_.options),
                     fmt::format("layout.pp={} with layout.dp={}", grid.pp, grid.dp)))
        return;
    }
    for (Grid grid = stated; found_.empty() && 2 * grid.pp <= longest;) {
      grid.pp *= 2;
      const Layout layout = rectangle(workload_, grid, layout_.options);
      if (layout.gpus() > scenario::most_gpus) return;
      Workload larger = workload_;
      larger.cluster.nodes = std::max(larger.cluster.nodes, nodes_of(workload_, layout));
      try_change(larger, layout,
                 fmt::format("layout.pp={} with cluster.nodes={}", grid.pp, larger.cluster.nodes));
    }
  }

  const Workload& workload_;
  const Layout& layout_;
  const policy::PolicySpec* policy_;
  std::vector<std::string> found_;
};

/// Returns the remedy for a scenario that states no layout: the first doubling of the cluster on which one
/// fits.
std::vector<std::string> larger_cluster(planner::LayoutEvaluator& layouts) {
  const Cluster& cluster = layouts.workload().cluster;
  constexpr int most_growth = 256;
  const int most = std::min(most_growth * cluster.nodes, scenario::most_gpus / cluster.gpus_per_node);
  for (int nodes = 2 * cluster.nodes; nodes <= most; nodes *= 2) {
    if (layouts.fastest(nodes)) return {fmt::format("cluster.nodes={}", nodes)};
  }
  return {};
}

}  // namespace

MemoryReport report_memory(planner::StepCache& step_cache, const policy::PolicySpec* policy) {
  const planner::JobSpec& spec = step_cache.spec();
  const Workload& workload = spec.workload;
  planner::LayoutEvaluator layouts(step_cache, policy);
  std::optional<Layout> layout = policy != nullptr ? layouts.first_layout() : step_cache.reference_layout();
  if (!layout) {
    const planner::Ranking& none = layouts.ranking(workload.cluster.nodes);
    layout = none.nearest;
    if (!layout) throw InputError("layout: " + none.shortage);
  }

  MemoryReport report{.placement = Placement(workload, *layout),
                      .stages = stage_memory(workload, *layout, policy)};
  if (policy != nullptr) {
    report.policy = policy->name;
    report.replication = policy->replicate(report.placement);
  }
  report.ranks =
      memory_by_rank(report.placement, report.replication,
                     policy != nullptr ? policy->checkpoint_memory(report.placement) : CheckpointMemory{});
  report.shortage = memory_shortage(workload.cluster, report.stages);
  if (report.shortage)
    report.remedies = spec.layout ? Remedies(workload, *layout, policy).find() : larger_cluster(layouts);
  if (!report.shortage && policy != nullptr) report.shortage = policy->disk_shortage(report.placement);
  return report;
}

std::vector<Rank> ranks_of(const Placement& placement) {
  std::vector<Rank> ranks(placement.layout().gpus());
  const std::vector<int> nodes = starting_nodes(placement.workload(), placement.layout());
  const Layout& layout = placement.layout();
  for (const Worker& worker : placement.workers()) {
    const int shards = sharding_of(layout, worker.stage, Part::dense).group;
    for (int i = 0; i < std::ssize(worker.gpus); ++i) {
      const int rank = rank_of(placement.workload().cluster, worker.gpus[i]);
      const Place place{nodes[worker.gpus[i].node], worker.gpus[i].gpu};
      ranks[rank] = {rank,
                     place,
                     worker.stage,
                     worker.replica,
                     i / worker.tp,
                     i % worker.tp,
                     grid_of(layout, worker.stage, Part::experts)
                         .ep_rank(worker.replica * static_cast<int>(worker.gpus.size()) + i),
                     (worker.replica * layout.options.cp + i / worker.tp) % shards};
    }
  }
  return ranks;
}

Module modules_of(const Placement& placement, const Rank& rank) {
  const PassShape shape = placement.shape(placement.worker(rank.dp, rank.stage), 0);
  return group("model", placement.workload().model->modules(shape));
}

std::array<Memory, 4> zero_table(double params, int dp, Bytes weight, Bytes optimizer_per_param) {
  std::array<Memory, 4> table;
  for (int zero = 0; zero < std::ssize(table); ++zero) {
    const auto held = [&](int from) { return params / (zero >= from ? dp : 1); };
    table[zero] = {.weights = weight * held(3),
                   .gradients = weight * held(2),
                   .optimizer = optimizer_per_param * held(1)};
  }
  return table;
}

}  // namespace elsim::inspect
