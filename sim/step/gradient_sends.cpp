#include "sim/step/gradient_sends.hpp"

#include <map>
#include <utility>

#include "sim/layout/shard_map.hpp"
#include "sim/layout/shares.hpp"

namespace elsim::inline step {
namespace {

/// Adds the streams from the source to the holders' receive buffers, and on to the holders' hosts unless the
/// copy stays on the GPUs.
void add_send_route(Route& route, const SendContext& context, const Worker& source, const Copy& copy) {
  const Fabric& fabric = context.placement.fabric();
  const int before = route.streams;
  fabric.add(route, source.gpus, copy.holders);
  if (context.replication.runs_forward) return;
  const int streams_each = (route.streams - before) / static_cast<int>(copy.holders.size());
  for (const Place holder : copy.holders) fabric.add_to_host(route, holder, streams_each);
}

/// Returns the bytes per stream of `route` when all GPUs of the worker class send their gradients once.
Bytes per_stream(const TaskGraph& graph, const SendContext& context, const WorkerClass& worker_class,
                 int route, bool reduced) {
  const GradientSends sends =
      gradient_sends(context.placement, context.replication, worker_class.lead().stage);
  const auto gpus = static_cast<double>(worker_class.workers.size() * worker_class.lead().gpus.size());
  return (reduced ? sends.reduced : sends.sum) * gpus / graph.routes[route].streams;
}

/// Adds the transfers in which replaced workers fetch their gradient sums back from the holders, and returns
/// a task that ends with the last of them. A worker computes meanwhile, but needs the sum before its last
/// micro-batch's backward pass.
TaskId add_refetches(TaskGraph& graph, const SendContext& context) {
  const Placement& placement = context.placement;
  const TaskId all = graph.add(Task{});
  for (const int index : context.start.refetch) {
    const Copy& copy = context.replication.copies[index];
    const Worker& worker = placement.workers()[copy.worker];
    const WorkerClass& worker_class = context.stages[worker.stage].worker_class_of(worker);
    const int route = graph.wires.at({RouteName::Role::refetch, {index}}).route;
    graph.order(
        graph.send(Traffic::redundancy, route, per_stream(graph, context, worker_class, route, false)), all);
    const int last = placement.layout().microbatches() - 1;
    graph.order(
        all,
        worker_class.passes.at({Pass::Kind::backward, last, placement.layout().options.chunks - 1}).start);
  }
  return all;
}

/// One destination of a worker class's sends: the i-th copy of each of its workers.
struct Destination {
  int route = 0;
  int every = 1;
  std::size_t curve = 0;  // Index into `StepGraph::on_holders`.
};

std::vector<Destination> destinations_of(StepGraph& step, const SendContext& context,
                                         const WorkerClass& worker_class,
                                         const std::vector<int>& first_copy) {
  const Placement& placement = context.placement;
  const std::vector<Copy>& copies = context.replication.copies;
  const int lead = placement.index(worker_class.lead());
  std::vector<Destination> destinations;
  for (int i = 0; first_copy[lead] + i < first_copy[lead + 1]; ++i) {
    const auto copy_of = [&](const Worker& worker) { return first_copy[placement.index(worker)] + i; };
    const int route =
        worker_class.route(step.graph, RouteName::Role::copy, {i}, [&](Route& all, const Worker& worker) {
          add_send_route(all, context, worker, copies[copy_of(worker)]);
        });
    destinations.push_back({route, copies[copy_of(worker_class.lead())].every, step.on_holders.size()});
    for (const Worker* worker : worker_class.workers)
      step.holders_of_copy[copy_of(*worker)] = static_cast<int>(step.on_holders.size());
    step.on_holders.emplace_back();
  }
  return destinations;
}

void add_sends(StepGraph& step, const SendContext& context, const WorkerClass& worker_class,
               const std::vector<Destination>& destinations, TaskId refetched) {
  TaskGraph& graph = step.graph;
  const int microbatches = context.placement.layout().microbatches();
  std::vector<Milestone> milestones{{refetched, context.start.microbatch}};
  std::vector<TaskId> in_flight;
  for (int done = context.start.microbatch + 1; done <= microbatches; ++done) {
    const Accumulation& accumulation = worker_class.accumulations[done - 1];
    milestones.push_back({accumulation.done, done});
    graph.owner = worker_class.owner(Pass{Pass::Kind::backward, done - 1});
    const bool last = done == microbatches;
    const TaskId ready = last ? context.reduced[worker_class.lead().stage] : accumulation.done;
    std::vector<TaskId> sends;
    for (const auto& [route, every, curve] : destinations) {
      if (!last && done % every != 0) continue;
      sends.push_back(graph.send(Traffic::redundancy, route,
                                 per_stream(graph, context, worker_class, route, last), {ready, refetched}));
      step.on_holders[curve].push_back({sends.back(), done});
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

/// Adds the holders' optimizer updates. Holders apply the previous step's gradient during this step, and must
/// finish before this step's update starts.
void add_holder_updates(StepGraph& step, const SendContext& context) {
  const Placement& placement = context.placement;
  const Workload& workload = placement.workload();
  const BytesPerParam& per = workload.training.bytes_per_param;
  const Bytes updated = (per.master > Bytes{} ? per.master : per.weights) + per.moments;
  std::vector<Bytes> by_stage(placement.stages());
  for (int stage = 0; stage < placement.stages(); ++stage) {
    by_stage[stage] =
        held_shares(*workload.model, placement.layout(), stage, context.replication.embeddings).moments *
        (per.weights + 2 * updated) * static_cast<double>(placement.worker(0, stage).gpus.size());
  }
  std::vector<Bytes> by_node(placement.fabric().nodes());
  for (const Copy& copy : context.replication.copies) {
    const Bytes each =
        by_stage[placement.workers()[copy.worker].stage] / static_cast<double>(copy.holders.size());
    for (const Place holder : copy.holders) by_node[holder.node] += each;
  }
  // Nothing else competes for a host's memory bandwidth, so only the busiest host matters.
  step.graph.owner = {};
  step.graph.order(
      step.graph.add({.time = std::ranges::max(by_node) / workload.cluster.host.memory_bandwidth}),
      step.update);
}

}  // namespace

void add_gradient_sends(StepGraph& step, const SendContext& context) {
  const std::vector<int> first_copy = context.replication.first_copies(context.placement.workers().size());
  step.holders_of_copy.resize(context.replication.copies.size());
  const TaskId refetched = add_refetches(step.graph, context);
  for (const StageTasks& stage : context.stages) {
    for (const WorkerClass& worker_class : stage.worker_classes()) {
      if (!worker_class.lead().absent())
        add_sends(step, context, worker_class, destinations_of(step, context, worker_class, first_copy),
                  refetched);
    }
  }
  if (!context.replication.runs_forward) add_holder_updates(step, context);
}

}  // namespace elsim::inline step
