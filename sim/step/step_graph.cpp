#include "sim/step/step_graph.hpp"

#include <algorithm>

#include "sim/step/stage_tasks.hpp"

namespace elsim::inline step {

namespace {

/// Returns the classes in the order in which their tasks are added, which breaks ties on a shared GPU.
/// Pipelines with an absent worker come first, and then those of its runners, so that a step takes the same
/// time whichever replica has lost a node.
PipelineClasses classes_in_order(const Placement& placement, const Folding& folding) {
  PipelineClasses classes;
  std::vector<int> numbers(folding.size(), -1);
  const auto class_of = [&](int pipeline) -> std::vector<int>& {
    int& number = numbers[folding[pipeline]];
    if (number < 0) number = static_cast<int>(classes.size());
    return number < std::ssize(classes) ? classes[number] : classes.emplace_back();
  };
  const auto meet = [&](int worker) { class_of(placement.workers()[worker].pipeline); };
  const Layout& layout = placement.layout();
  for (const StandIn& stand_in : layout.stand_ins) meet(stand_in.worker);
  for (const StandIn& stand_in : layout.stand_ins)
    std::ranges::for_each(stand_in.runners | std::views::take(layout.microbatches()), meet);
  for (int pipeline = 0; pipeline < std::ssize(folding); ++pipeline) class_of(pipeline).push_back(pipeline);
  return classes;
}

}  // namespace

StepGraph build_step(const StepSpec& spec, Wiring wiring) {
  const Placement& placement = spec.placement;
  StepGraph step{{std::move(wiring)}};
  TaskGraph& graph = step.graph;
  step.inlined_bytes.resize(placement.stages());
  const PipelineClasses classes = classes_in_order(placement, spec.folding);
  // Reserve room for the passes and their sends, which are added once per class of pipelines.
  const Layout& layout = placement.layout();
  const std::size_t workers = placement.workers().size() * classes.size() / spec.folding.size();
  const std::size_t usual = 6 * workers * layout.microbatches() * layout.options.chunks;
  graph.tasks.reserve(usual);
  graph.vertices.reserve(usual);
  graph.edges.reserve(2 * usual);
  PassTimer timer(placement.workload());
  std::vector<StageTasks> stages;
  std::vector<TaskId> reduced;
  stages.reserve(placement.stages());
  reduced.reserve(placement.stages());
  for (int stage = 0; stage < placement.stages(); ++stage)
    reduced.push_back(stages.emplace_back(step, spec, classes, timer, stage).reduced());
  add_activation_sends(graph, placement, stages);
  add_gradient_sums(graph, placement, reduced);

  step.update = graph.add(Task{});
  for (const TaskId task : reduced) graph.order(task, step.update);
  for (StageTasks& stage : stages) stage.add_update(step.update);
  if (spec.replication.sends_gradients()) add_gradient_sends(step, spec, stages, reduced);
  if (spec.replication.runs_forward) add_redundant_passes(step, spec, stages, timer);
  return step;
}

}  // namespace elsim::inline step
