#include "sim/planner/layout_evaluator.hpp"

#include <fmt/format.h>

namespace elsim::planner {

LayoutEvaluator::LayoutEvaluator(StepCache& steps, const policy::PolicySpec* policy)
    : steps_(&steps), policy_(policy), first_(steps.spec().layout) {}

ReplicationPlan LayoutEvaluator::replicate(const Placement& placement) const {
  return policy_ == nullptr ? ReplicationPlan{} : policy_->replicate(placement);
}

LayoutEvaluator::Evaluation& LayoutEvaluator::evaluation(const Layout& layout) {
  const auto [entry, added] = evaluations_.try_emplace(layout);
  if (!added) return entry->second;
  if (const std::optional<Model::Refusal> error = layout_error(workload(), layout))
    return entry->second = {error->reason};
  const Placement placement(workload(), layout);
  const std::vector<Memory> stages =
      memory_by_stage(placement, replicate(placement),
                      policy_ == nullptr ? CheckpointMemory{} : policy_->checkpoint_memory(placement));
  std::optional<std::string> shortage = memory_shortage(workload().cluster, stages);
  if (!shortage && policy_ != nullptr) shortage = policy_->disk_shortage(placement);
  return entry->second = {std::move(shortage), peak_of(stages)};
}

Seconds LayoutEvaluator::step_time(const Layout& layout) {
  std::optional<Seconds>& time = evaluation(layout).step;
  if (!time) {
    const Placement placement = place_in_racks(steps_->spec(), layout);
    time = steps_->send_cycle(placement, replicate(placement)).per_step();
  }
  return *time;
}

SearchSpace LayoutEvaluator::under_policy(SearchSpace space) const {
  space.replicate = [this](const Placement& placement) { return replicate(placement); };
  space.checkpoints_via_host = policy_ != nullptr && policy_->checkpointing->options().through_host();
  return space;
}

SearchSpace LayoutEvaluator::space_on(int nodes) const {
  SearchSpace space = space_within(nodes, steps_->spec().options, steps_->spec().any_zero);
  space.cache = steps_->searches();
  // A job spends most of its time in the layout that it starts in, so that one is worth more effort.
  if (!steps_->spec().layout && nodes == workload().cluster.nodes)
    space.descends = SearchSpace::When::under_heavy_traffic;
  return space;
}

Trial LayoutEvaluator::trial() {
  return [this](const Layout& layout, Bytes room) {
    return shortage(layout) || peak(layout) > room ? std::nullopt : std::optional(step_time(layout));
  };
}

Ranking LayoutEvaluator::rank(SearchSpace space) {
  return rank_layouts(workload(), under_policy(std::move(space)), trial());
}

const Ranking& LayoutEvaluator::ranking(int nodes) {
  const auto [entry, added] = rankings_.try_emplace(nodes);
  if (added) entry->second = nodes == 0 ? Ranking{.shortage = "no node is left"} : rank(space_on(nodes));
  return entry->second;
}

std::optional<Layout> LayoutEvaluator::fastest(int nodes) {
  const std::vector<RankedLayout>& leaders = ranking(nodes).leaders;
  return leaders.empty() ? std::nullopt : std::optional(leaders.front().layout);
}

const std::vector<Layout>& LayoutEvaluator::nearby(int nodes, const Layout& layout) {
  const auto [entry, added] = nearby_.try_emplace({nodes, layout});
  if (added && layout.pipelines.size() == 1) {
    for (RankedLayout& leader : layouts_near(workload(), under_policy(space_on(nodes)), layout, trial()))
      entry->second.push_back(std::move(leader.layout));
  }
  return entry->second;
}

const std::optional<Layout>& LayoutEvaluator::first_layout() {
  if (!first_) first_ = fastest(workload().cluster.nodes);
  return first_;
}

std::optional<std::string> LayoutEvaluator::obstacle() {
  if (const std::optional<Layout>& first = first_layout()) return shortage(*first);
  return fmt::format("no layout fits the memory of {} GPUs",
                     workload().cluster.nodes * workload().cluster.gpus_per_node);
}

}  // namespace elsim::planner
