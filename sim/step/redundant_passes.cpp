

#include "sim/layout/shares.hpp"
#include "sim/step/stage_tasks.hpp"

namespace elsim::inline step {

void add_redundant_passes(StepGraph& step, const StepSpec& spec, const std::vector<StageTasks>& stages,
                          PassTimer& timer) {
  const Placement& placement = spec.placement;
  const Workload& workload = placement.workload();
  const Layout& layout = placement.layout();
  TaskGraph& graph = step.graph;
  for (const Copy& copy : spec.replication.copies) {
    const Worker& source = placement.workers()[copy.worker];
    const Worker* holder = placement.worker_on(copy.holders.front());
    if (holder == nullptr || spec.folding[source.pipeline] != source.pipeline) continue;
    const WorkerClass& worker_class = stages[holder->stage].worker_class_of(*holder);

    const double width = static_cast<double>(source.gpus.size()) / static_cast<double>(copy.holders.size());
    const auto add = [&](Seconds time, TaskId after, TaskId before) {
      const Task task{
          .time = time * width / worker_class.speed, .device = worker_class.device, .yields = true};
      graph.order(graph.add(task, {after}), before);
      step.busy += task.time * worker_class.gpu_count();
    };
    for (int microbatch = spec.start.microbatch; microbatch < layout.microbatches(); ++microbatch) {
      const Pass forward{Pass::Kind::forward, microbatch, layout.is_bidirectional() ? microbatch % 2 : 0};
      graph.owner = worker_class.owner(forward);
      add(timer.through_stage(layout, source.stage, placement.shape(source, microbatch), forward.kind),
          worker_class.passes.at(forward).end,
          worker_class.passes.at(first_backward(layout, microbatch)).start);
    }
    // Like a holder that keeps its copy in host memory, this holder applies the previous step's gradient
    // during this step.
    graph.owner = worker_class.owner();
    add(workload.model->update_time(held_shares(*workload.model, layout, source.stage).moments) *
            workload.compute_scale,
        no_task, step.update);
  }
}

}  // namespace elsim::inline step
