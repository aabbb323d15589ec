// The part of StageTasks that adds the optimizer update of one worker class.

#include <array>

#include "sim/layout/shard_map.hpp"
#include "sim/layout/shares.hpp"
#include "sim/step/stage_tasks.hpp"

namespace elsim::inline step {
namespace {

/// Returns the number of parameters that one GPU updates in each layer of the stage.
std::vector<double> updated_by_layer(const Placement& placement, int stage) {
  const Model& model = *placement.workload().model;
  std::vector<double> layers;
  for (const BlockRange range : held_blocks(model, placement.layout(), stage)) {
    for (int block = range.first; block < range.end; ++block) {
      if (block == range.first || model.starts_layer(block)) layers.push_back(0);
      layers.back() += shares_of(placement.layout(), stage, model.params({block, block + 1})).moments;
    }
  }
  std::erase(layers, 0.0);
  return layers;
}

/// Returns the time in which the replicas that an operator has inside one worker sum its gradients.
Seconds summing_within_worker(const Workload& workload, const Stage& stage) {
  const Interconnect& links = workload.cluster.intra_node;
  return sum_of(stage.by_tp(stage.chunks.front()), [&](const auto& entry) {
    const auto& [blocks, tp] = entry;
    return idle_time(
        Collective::all_reduce, stage.tp / tp,
        workload.training.bytes_per_param.gradients * workload.model->params(blocks).total() / tp,
        links.rate(), links.latency);
  });
}

}  // namespace

TaskId StageTasks::add_class_update(const WorkerClass& worker_class, TaskId go) {
  TaskGraph& graph = step_->graph;
  const Workload& workload = placement_->workload();
  const Optimizer& optimizer = workload.training.optimizer;
  const double all = held_shares(*workload.model, placement_->layout(), stage_).moments;
  const Seconds compute = workload.model->update_time(all) * workload.compute_scale / worker_class.speed;
  step_->busy += compute * worker_class.gpu_count();
  if (const Seconds summing = summing_within_worker(workload, placement_->layout().stage(stage_));
      summing > Seconds{})
    go = graph.add({.inlined = {.dp = summing}, .device = worker_class.device}, {go});
  if (optimizer.offloaded == Bytes{} || all == 0)
    return graph.add({.time = compute, .device = worker_class.device}, {go});

  using Role = RouteName::Role;
  const int in = worker_class.route(graph, Role::fetch, {}, [&](Route& route, const Worker& worker) {
    placement_->fabric().add(route, hosts_for(worker, worker.gpus), worker.gpus);
  });
  const int out = worker_class.route(graph, Role::store, {}, [&](Route& route, const Worker& worker) {
    placement_->fabric().add(route, worker.gpus, hosts_for(worker, worker.gpus));
  });
  if (optimizer.zero_copy) {
    const Bytes bytes = optimizer.offloaded * all;
    return graph.add({}, {graph.add({.time = compute}, {go}), graph.send(Traffic::offload, in, bytes, {go}),
                          graph.send(Traffic::offload, out, bytes, {go})});
  }

  // Fetch, update and store run as three streams that share two buffers. A buffer is free again once its
  // store is done.
  TaskId fetched = go;
  TaskId updated = no_task;
  std::array<TaskId, 2> stored{no_task, no_task};  // The second-to-last store and the last store.
  for (const double params : updated_by_layer(*placement_, stage_)) {
    fetched = graph.send(Traffic::offload, in, optimizer.offloaded * params, {fetched, stored[0]});
    updated = graph.add({.time = compute * (params / all)}, {fetched, updated});
    stored = {stored[1],
              graph.send(Traffic::offload, out, optimizer.offloaded * params, {updated, stored[1]})};
  }
  return stored[1];
}

}  // namespace elsim::inline step
