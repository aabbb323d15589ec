#include "sim/planner/layout_evaluator.hpp"

#include <algorithm>

#include "sim/planner/step_cache.hpp"
#include "sim/step/steady_state.hpp"

namespace elsim::planner {

ReplicationPlan LayoutEvaluator::replicate(const Placement& placement) const {
  return policy_ == nullptr ? ReplicationPlan{} : policy_->replicate(placement);
}

bool LayoutEvaluator::stages_checkpoints() const {
  return policy_ != nullptr && policy_->checkpointing->saving().through_host();
}

LayoutEvaluator::Finding& LayoutEvaluator::finding(const Layout& layout) {
  const auto [entry, added] = findings_.try_emplace(layout);
  if (added) {
    const Placement placement(*workload_, layout);
    const std::vector<Memory> stages = memory_by_stage(placement, replicate(placement), stages_checkpoints());
    entry->second = {memory_shortage(workload_->cluster, stages), peak_of(stages)};
  }
  return entry->second;
}

Seconds LayoutEvaluator::step(const Layout& layout) {
  std::optional<Seconds>& time = finding(layout).step;
  if (!time) time = step(spec_ != nullptr ? place_in_racks(*spec_, layout) : Placement(*workload_, layout));
  return *time;
}

Seconds LayoutEvaluator::step(const Layout& layout, const std::vector<int>& racks) const {
  return step(Placement(*workload_, layout, racks));
}

Seconds LayoutEvaluator::step(const Placement& placement) const {
  StepSimulator simulator(placement, replicate(placement), Fidelity::jump);
  return send_cycle(simulator).per_step();
}

Ranking LayoutEvaluator::rank(SearchSpace space) {
  space.replicate = [this](const Placement& placement) { return replicate(placement); };
  space.stages_checkpoints = stages_checkpoints();
  return rank_layouts(*workload_, space, [this](const Layout& layout, Bytes room) {
    return shortage(layout) || peak(layout) > room ? std::nullopt : std::optional(step(layout));
  });
}

}  // namespace elsim::planner
