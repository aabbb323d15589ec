#include "sim/step/coverage.hpp"

#include "sim/layout/shares.hpp"

namespace elsim::inline step {

Coverage::Coverage(const StepGraph& step, const Folding& folding, const std::vector<Seconds>& task_ends) {
  // All classes have the same milestones, so the workers reach each when the last class does.
  for (const std::vector<Milestone>& milestones : step.on_classes) {
    on_workers_.resize(milestones.size());
    for (std::size_t i = 0; i < milestones.size(); ++i)
      on_workers_[i] = {std::max(on_workers_[i].at, to_time(task_ends[milestones[i].task])),
                        milestones[i].microbatches};
  }
  for (const auto& [copy, milestones] : step.on_holders) {
    for (const auto [task, microbatches] : milestones)
      on_holders_.push_back({to_time(task_ends[task]), microbatches, copy});
  }
  for (int pipeline = 0; pipeline < std::ssize(folding); ++pipeline) {
    if (pipeline == 0 || folding[pipeline] != folding[pipeline - 1]) leads_[pipeline] = folding[pipeline];
  }
}

int Coverage::read(std::span<const Point> curve, Time moment) {
  int count = 0;
  for (const Point& point : curve) {
    if (point.at > moment) break;  // A milestone counts only after all earlier ones are reached.
    count = point.microbatches;
  }
  return count;
}

int Coverage::on_workers(Time moment) const { return read(on_workers_, moment); }

int Coverage::on_holder(int copy, Time moment) const {
  return read(std::ranges::equal_range(on_holders_, copy, {}, &Point::copy), moment);
}

StepStart resume_point(const Placement& placement, const ReplicationPlan& replication,
                       const Coverage& coverage, Time moment, const std::vector<int>& emptied,
                       const std::vector<int>& replaced) {
  const Layout& layout = placement.layout();
  if (!layout.stand_ins.empty()) return {};
  if (layout.is_bidirectional()) return {};  // Its stages complete the micro-batches in different orders.
  const auto is_gone = [&](Place gpu) {
    return std::ranges::binary_search(replication.runs_forward ? emptied : replaced, gpu.node);
  };
  const Model& model = *placement.workload().model;
  // The last micro-batch is always run again, because it triggers the dp reduction. A holder is never ahead
  // of its source, so the workers' coverage is an upper bound.
  StepStart start{std::min(layout.microbatches() - 1, coverage.on_workers(moment))};
  for (const int worker : placement.workers_on(emptied)) {
    const int stage = placement.workers()[worker].stage;
    if (held_params(model, layout, stage, replication.embeddings).total() !=
        held_params(model, layout, stage).total())
      return {};
    const int pipeline = placement.workers()[worker].pipeline;
    const std::span copies = replication.copies_of(worker);
    const std::span simulated =
        replication.copies_of(worker - (pipeline - coverage.lead_of(pipeline)) * layout.stage(stage).dp);
    int best = -1;
    int most = -1;
    for (std::size_t i = 0; i < copies.size(); ++i) {
      const int held = coverage.on_holder(replication.index(simulated[i]), moment);
      if (held > most && std::ranges::none_of(copies[i].holders, is_gone))
        std::tie(best, most) = std::pair(replication.index(copies[i]), held);
    }
    if (best < 0) return {};
    start.refetch.push_back(best);
    start.microbatch = std::min(start.microbatch, most);
  }
  return start.microbatch > 0 ? start : StepStart{};
}

}  // namespace elsim::inline step
