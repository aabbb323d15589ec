

#include "sim/layout/shares.hpp"
#include "sim/step/collectives.hpp"
#include "sim/step/stage_tasks.hpp"

namespace elsim::inline step {
namespace {

/// Adds the exchange of the gradients of the parameters that two stages of a pipeline both hold.
void add_pair_sum(TaskGraph& graph, const Placement& placement, int first, int last, const Params& params,
                  std::vector<TaskId>& reduced) {
  const Workload& workload = placement.workload();
  const auto connect = [&](Route& all) {
    for (int replica = 0; replica < placement.replicas(last); ++replica) {
      const Worker& head = placement.worker(replica, last);
      const Worker& embedding = placement.worker_in_lane(head.first_lane, first);
      placement.fabric().add(all, head.gpus, embedding.gpus);
      placement.fabric().add(all, embedding.gpus, head.gpus);
    }
    return 1;
  };
  const int route = graph.wire({RouteName::Role::tied, {last}}, connect).route;
  const double gpus = placement.replicas(last) * static_cast<double>(placement.worker(0, last).gpus.size());
  const Bytes each =
      workload.training.bytes_per_param.gradients * shares_of(placement.layout(), last, params).gradients;
  graph.owner = {last};
  reduced[first] = reduced[last] = graph.send(
      Traffic::pp, route, 2 * each * gpus / graph.routes[route].streams, {reduced[first], reduced[last]}, 2);
  graph.tasks[reduced[last]].tensor = each;
}

std::vector<Place> gpus_of_stage(const Placement& placement, int stage) {
  std::vector<Place> gpus;
  for (int replica = 0; replica < placement.replicas(stage); ++replica)
    std::ranges::copy(placement.worker(replica, stage).gpus, std::back_inserter(gpus));
  return gpus;
}

/// Maps each set of stages that share blocks, one stage from each pipeline entry, to the number of parameters
/// that they share.
std::map<std::vector<int>, double> common_params(const Placement& placement) {
  const Model& model = *placement.workload().model;
  std::vector<std::vector<int>> holders(model.blocks());
  for (int stage = 0; stage < placement.stages(); ++stage) {
    for (const BlockRange chunk : placement.layout().stage(stage).chunks) {
      for (int block = chunk.first; block < chunk.end; ++block) holders[block].push_back(stage);
    }
  }
  std::map<std::vector<int>, double> common;
  for (int block = 0; block < model.blocks(); ++block)
    common[holders[block]] += model.params({block, block + 1}).total();
  return common;
}

/// Adds the all-reduce of gradients across pipeline entries. It is a ring of stages, and the GPUs of a stage
/// split each hop between them.
void add_sums_over_entries(TaskGraph& graph, const Placement& placement, std::vector<TaskId>& reduced) {
  const std::vector<TaskId> own = reduced;
  for (const auto& [ring, params] : common_params(placement)) {
    const int size = static_cast<int>(ring.size());
    const Bytes sent = bytes_of(Collective::all_reduce, size,
                                placement.workload().training.bytes_per_param.gradients * params);
    const TaskId ready = graph.add(Task{});
    const TaskId done = graph.add(Task{});
    for (int hop = 0; hop < size; ++hop) {
      const int from = ring[hop];
      const int to = ring[(hop + 1) % size];
      const auto connect = [&](Route& all) {
        placement.fabric().add(all, gpus_of_stage(placement, from), gpus_of_stage(placement, to));
        all.merge();
        return 1;
      };
      const int route = graph.wire({RouteName::Role::entries, {from, to}}, connect).route;
      graph.owner = {from};
      graph.order(own[from], ready);
      const int rounds = rounds_of(Collective::all_reduce, size);
      graph.order(graph.send(Traffic::dp, route, sent / graph.routes[route].streams, {ready}, rounds), done);
      reduced[from] = graph.add({}, {reduced[from], done});
    }
  }
}

}  // namespace

void add_gradient_sums(TaskGraph& graph, const Placement& placement, std::vector<TaskId>& reduced) {
  for (int stage = 0; stage < placement.stages(); ++stage) {
    const Model& model = *placement.workload().model;
    const Layout& layout = placement.layout();
    if (borrows_embedding(model, layout, stage))
      add_pair_sum(graph, placement, layout.position(stage).first, stage, model.params({0, 1}), reduced);
    if (layout.is_bidirectional() && layout.mirror(stage) < stage)
      add_pair_sum(graph, placement, layout.mirror(stage), stage, held_params(model, layout, stage), reduced);
  }
  if (placement.layout().pipelines.size() > 1) add_sums_over_entries(graph, placement, reduced);
}

}  // namespace elsim::inline step
