#include "sim/step/step_graph.hpp"

#include <algorithm>

#include "sim/step/stage_tasks.hpp"

namespace elsim::inline step {

StepGraph build_step(const StepSpec& spec, Wiring wiring) {
  const Placement& placement = spec.placement;
  StepGraph step{{std::move(wiring)}};
  TaskGraph& graph = step.graph;
  step.inlined_bytes.resize(placement.stages());
  // Reserve room for the passes and their sends, which are added once per class of pipelines.
  const auto leads = [&](const Worker& worker) { return spec.folding[worker.pipeline] == worker.pipeline; };
  const Layout& layout = placement.layout();
  const int pieces = layout.options.zero >= 2
                         ? divide_up(placement.workload().model->layers(), placement.stages())
                         : layout.options.chunks;
  const std::size_t usual =
      6 * std::ranges::count_if(placement.workers(), leads) * layout.microbatches() * pieces;
  graph.tasks.reserve(usual);
  graph.vertices.reserve(usual);
  graph.edges.reserve(2 * usual);
  PassTimer timer(placement.workload());
  std::vector<StageTasks> stages;
  std::vector<TaskId> reduced;
  stages.reserve(placement.stages());
  reduced.reserve(placement.stages());
  for (int stage = 0; stage < placement.stages(); ++stage)
    reduced.push_back(stages.emplace_back(step, spec, timer, stage).reduced());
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
