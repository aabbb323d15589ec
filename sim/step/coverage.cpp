#include "sim/step/coverage.hpp"

#include <set>

#include "sim/layout/shares.hpp"

namespace elsim::inline step {

Coverage::Coverage(const StepGraph& step, const std::vector<Seconds>& task_ends)
    : holders_of_copy_(step.holders_of_copy) {
  const auto timed = [&](const std::vector<std::vector<Milestone>>& lists) {
    std::vector<Curve> curves;
    for (const std::vector<Milestone>& milestones : lists) {
      Curve& curve = curves.emplace_back();
      for (const Milestone& milestone : milestones)
        curve.emplace_back(to_time(task_ends[milestone.task]), milestone.microbatches);
    }
    return curves;
  };
  on_classes_ = timed(step.on_classes);
  on_holders_ = timed(step.on_holders);
}

int Coverage::read(const Curve& curve, Time moment) {
  int count = 0;
  for (const auto& [time, microbatches] : curve) {
    if (time > moment) break;  // A milestone counts only after all earlier ones are reached.
    count = microbatches;
  }
  return count;
}

int Coverage::on_workers(Time moment) const {
  int fewest = std::numeric_limits<int>::max();
  for (const Curve& curve : on_classes_) fewest = std::min(fewest, read(curve, moment));
  return fewest;
}

StepStart resume_point(const Placement& placement, const ReplicationPlan& replication,
                       const Coverage& coverage, Time moment, const std::vector<int>& emptied,
                       const std::vector<int>& replaced) {
  const Layout& layout = placement.layout();
  if (!layout.stand_ins.empty()) return {};
  std::set<int> hit;
  for (const int node : emptied) {
    for (int gpu = 0; gpu < placement.workload().cluster.gpus_per_node; ++gpu) {
      if (const Worker* worker = placement.worker_on({node, gpu})) hit.insert(placement.index(*worker));
    }
  }
  if (layout.is_bidirectional()) return {};  // Its stages complete the micro-batches in different orders.
  const auto is_gone = [&](Place gpu) {
    return std::ranges::binary_search(replication.runs_forward ? emptied : replaced, gpu.node);
  };
  const Model& model = *placement.workload().model;
  // The last micro-batch is always run again, because it triggers the dp reduction. A holder is never ahead
  // of its source, so the workers' coverage is an upper bound.
  StepStart start{std::min(layout.microbatches() - 1, coverage.on_workers(moment))};
  for (const int worker : hit) {
    const int stage = placement.workers()[worker].stage;
    if (held_params(model, layout, stage, replication.embeddings).total() !=
        held_params(model, layout, stage).total())
      return {};
    int best = -1;
    for (const Copy& copy : std::ranges::equal_range(replication.copies, worker, {}, &Copy::worker)) {
      const int index = static_cast<int>(&copy - replication.copies.data());
      if (std::ranges::any_of(copy.holders, is_gone)) continue;
      if (best < 0 || coverage.on_holder(index, moment) > coverage.on_holder(best, moment)) best = index;
    }
    if (best < 0) return {};
    start.refetch.push_back(best);
    start.microbatch = std::min(start.microbatch, coverage.on_holder(best, moment));
  }
  return start.microbatch > 0 ? start : StepStart{};
}

}  // namespace elsim::inline step
