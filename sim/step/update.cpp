#include "sim/step/update.hpp"

#include <array>

#include "sim/layout/shard_map.hpp"
#include "sim/layout/shares.hpp"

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

}  // namespace

Update add_optimizer_update(TaskGraph& graph, const Placement& placement, const WorkerClass& worker_class,
                            TaskId go) {
  const Workload& workload = placement.workload();
  const Optimizer& optimizer = workload.training.optimizer;
  const int stage = worker_class.lead().stage;
  const double all = held_shares(*workload.model, placement.layout(), stage).moments;
  const Seconds compute = workload.model->update_time(all) * workload.compute_scale / worker_class.pace;
  if (optimizer.offloaded == Bytes{} || all == 0)
    return {graph.add({.time = compute, .device = worker_class.device}, {go}), compute};

  const Fabric& fabric = placement.fabric();
  const int in =
      worker_class.route(graph, RouteName::Role::fetch, {}, [&](Route& route, const Worker& worker) {
        fabric.add(route, hosts_for(worker, worker.gpus), worker.gpus);
      });
  const int out =
      worker_class.route(graph, RouteName::Role::store, {}, [&](Route& route, const Worker& worker) {
        fabric.add(route, worker.gpus, hosts_for(worker, worker.gpus));
      });
  if (optimizer.zero_copy) {
    const Bytes bytes = optimizer.offloaded * all;
    return {graph.add({}, {graph.add({.time = compute}, {go}), graph.send(Traffic::offload, in, bytes, {go}),
                           graph.send(Traffic::offload, out, bytes, {go})}),
            compute};
  }

  // Fetch, update and store run as three streams that share two buffers. A buffer is free again once its
  // store is done.
  TaskId fetched = go;
  TaskId updated = no_task;
  std::array<TaskId, 2> stored{no_task, no_task};  // The second-to-last store and the last store.
  for (const double params : updated_by_layer(placement, stage)) {
    fetched = graph.send(Traffic::offload, in, optimizer.offloaded * params, {fetched, stored[0]});
    updated = graph.add({.time = compute * (params / all)}, {fetched, updated});
    stored = {stored[1],
              graph.send(Traffic::offload, out, optimizer.offloaded * params, {updated, stored[1]})};
  }
  return {stored[1], compute};
}

}  // namespace elsim::inline step
