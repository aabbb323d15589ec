#include <utility>

#include "sim/layout/shard_map.hpp"
#include "sim/layout/shares.hpp"
#include "sim/step/stage_tasks.hpp"

namespace elsim::inline step {
namespace {

/// One destination of a worker class's sends: the i-th copy of each of its workers.
struct Destination {
  int route = 0;
  int every = 1;
  int copy = 0;  // That of the class's first worker.
};

/// Adds the streams from the source to the holders' receive buffers, and on to the holders' hosts unless the
/// copy stays on the GPUs.
void add_send_route(Route& route, const StepSpec& spec, const Worker& source, const Copy& copy) {
  const Fabric& fabric = spec.placement.fabric();
  const int before = route.streams;
  fabric.add(route, source.gpus, copy.holders);
  if (spec.replication.runs_forward) return;
  const int streams_each = (route.streams - before) / static_cast<int>(copy.holders.size());
  for (const Place holder : copy.holders) fabric.add_to_host(route, holder, streams_each);
}

/// Adds a flow over `route` in which all GPUs of the worker class send their gradients once.
TaskId send_gradients(TaskGraph& graph, const StepSpec& spec, const WorkerClass& worker_class, int route,
                      bool reduced, std::initializer_list<TaskId> after = {}) {
  const GradientSends sends = gradient_sends(spec.placement, spec.replication, worker_class.lead().stage);
  const Bytes all = (reduced ? sends.reduced : sends.sum) * worker_class.gpu_count();
  return graph.send(Traffic::redundancy, route, all / graph.routes[route].streams, after);
}

/// Adds the transfers in which replaced workers fetch their gradient sums back from the holders, and returns
/// a task that ends with the last of them. A worker computes meanwhile, but needs the sum before its last
/// micro-batch's backward pass.
TaskId add_refetches(TaskGraph& graph, const StepSpec& spec, const std::vector<StageTasks>& stages) {
  const Layout& layout = spec.placement.layout();
  const Pass last = first_backward(layout, layout.microbatches() - 1);
  const TaskId all = graph.add(Task{});
  for (const int index : spec.start.refetch) {
    const Worker& worker = spec.placement.workers()[spec.replication.copies[index].worker];
    const WorkerClass& worker_class = stages[worker.stage].worker_class_of(worker);
    const int route = graph.wires.at({RouteName::Role::refetch, {index}}).route;
    graph.order(send_gradients(graph, spec, worker_class, route, false), all);
    graph.order(all, worker_class.passes.at(last).start);
  }
  return all;
}

std::vector<Destination> destinations_of(StepGraph& step, const StepSpec& spec,
                                         const WorkerClass& worker_class) {
  const auto copies_of = [&](const Worker& worker) {
    return spec.replication.copies_of(spec.placement.index(worker));
  };
  std::vector<Destination> destinations;
  for (int i = 0; const Copy& copy : copies_of(worker_class.lead())) {
    const auto connect = [&](Route& all, const Worker& worker) {
      add_send_route(all, spec, worker, copies_of(worker)[i]);
    };
    destinations.push_back({worker_class.route(step.graph, RouteName::Role::copy, {i}, connect), copy.every,
                            spec.replication.index(copy)});
    ++i;
  }
  return destinations;
}

/// Adds one worker class's sends. The last ones wait for `reduced`, and all of them wait for `refetched`.
void add_sends(StepGraph& step, const StepSpec& spec, const WorkerClass& worker_class,
               const std::vector<Destination>& destinations, TaskId reduced, TaskId refetched) {
  TaskGraph& graph = step.graph;
  const int microbatches = spec.placement.layout().microbatches();
  std::vector<Milestone> milestones{{refetched, spec.start.microbatch}};
  std::vector<TaskId> in_flight;
  for (int done = spec.start.microbatch + 1; done <= microbatches; ++done) {
    const Accumulation& accumulation = worker_class.accumulations[done - 1];
    milestones.push_back({accumulation.done, done});
    graph.owner = worker_class.owner(Pass{Pass::Kind::backward, done - 1});
    const bool last = done == microbatches;
    const TaskId ready = last ? reduced : accumulation.done;
    std::vector<TaskId> sends;
    for (const auto& [route, every, copy] : destinations) {
      if (!last && done % every != 0) continue;
      sends.push_back(send_gradients(graph, spec, worker_class, route, last, {ready, refetched}));
      step.on_holders[copy].push_back({sends.back(), done});
    }
    if (sends.empty()) continue;
    // There is one send buffer, so the stage waits until the previous sends have left it.
    for (const TaskId earlier : std::exchange(in_flight, sends)) {
      graph.order(earlier, accumulation.following);
      for (const TaskId send : sends) graph.order(earlier, send);
    }
  }
  for (const TaskId send : in_flight) graph.order(send, step.update);
  step.on_classes.push_back(std::move(milestones));
}

}  // namespace

/// Nothing else competes for a host's memory bandwidth, so only the busiest host matters.
Seconds holder_update_time(const Placement& placement, const ReplicationPlan& replication) {
  if (!replication.sends_gradients() || replication.runs_forward) return {};
  const Workload& workload = placement.workload();
  const BytesPerParam& per = workload.training.bytes_per_param;
  const Bytes updated = (per.master > Bytes{} ? per.master : per.weights) + per.moments;
  std::vector<Bytes> by_stage(placement.stages());
  for (int stage = 0; stage < placement.stages(); ++stage) {
    by_stage[stage] =
        held_shares(*workload.model, placement.layout(), stage, replication.embeddings).moments *
        (per.weights + 2 * updated) * static_cast<double>(placement.worker(0, stage).gpus.size());
  }
  std::vector<Bytes> by_node(placement.fabric().nodes());
  for (const Copy& copy : replication.copies) {
    const Bytes all = by_stage[placement.workers()[copy.worker].stage];
    for (const Place holder : copy.holders)
      by_node[holder.node] += all / static_cast<double>(copy.holders.size());
  }
  return std::ranges::max(by_node) / workload.cluster.host.memory_bandwidth;
}

void add_gradient_sends(StepGraph& step, const StepSpec& spec, const std::vector<StageTasks>& stages,
                        const std::vector<TaskId>& reduced) {
  const TaskId refetched = add_refetches(step.graph, spec, stages);
  for (const StageTasks& stage : stages) {
    for (const WorkerClass& worker_class : stage.worker_classes()) {
      if (worker_class.lead().absent()) continue;
      add_sends(step, spec, worker_class, destinations_of(step, spec, worker_class),
                reduced[worker_class.lead().stage], refetched);
    }
  }
  if (spec.replication.runs_forward) return;
  // Holders apply the previous step's gradient during this step, and must finish before this step's update.
  step.graph.owner = {};
  step.graph.order(step.graph.add({.time = spec.holder_update}), step.update);
}

}  // namespace elsim::inline step
