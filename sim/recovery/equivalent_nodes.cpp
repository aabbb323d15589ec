#include "sim/recovery/equivalent_nodes.hpp"

#include <algorithm>
#include <map>

#include "sim/step/symmetry.hpp"

namespace elsim::recovery {
namespace {

/// Whether the pipelines share no node, and keep their copies to themselves.
bool are_self_contained(const Placement& placement, const std::vector<const ReplicationPlan*>& plans) {
  const auto all_in = [&](const std::vector<Place>& gpus, int pipeline, bool by_node) {
    return std::ranges::all_of(gpus, [&](Place gpu) {
      const Worker* worker = placement.worker_on({gpu.node, by_node ? 0 : gpu.gpu});
      return worker != nullptr && worker->pipeline == pipeline;
    });
  };
  const auto keeps_apart = [&](const Worker& worker) { return all_in(worker.gpus, worker.pipeline, true); };
  const auto stays = [&](const Copy& copy) {
    return all_in(copy.holders, placement.workers()[copy.worker].pipeline, false);
  };
  return placement.layout().vacant.empty() && std::ranges::all_of(placement.workers(), keeps_apart) &&
         std::ranges::all_of(
             plans, [&](const ReplicationPlan* plan) { return std::ranges::all_of(plan->copies, stays); });
}

}  // namespace

bool is_regular(const Layout& layout) {
  return layout.pipelines.size() == 1 && layout.options.cp == 1 && layout.ep == 1 &&
         layout.options.etp == 0 && std::ranges::all_of(layout.stages(), [&](const Stage& stage) {
           return stage.dp == 1 && stage.tp == layout.stage(0).tp;
         });
}

bool has_many_equal_replicas(const Placement& placement) {
  constexpr int fewest_nodes = 64;
  const Layout& layout = placement.layout();
  return placement.fabric().nodes() >= fewest_nodes && !placement.workload().cluster.racks.nvlink &&
         is_regular(layout) && layout.vacant.empty() && layout.batch() % placement.pipelines() == 0;
}

EquivalentNodes::EquivalentNodes(StepSimulator& steps, const std::vector<const ReplicationPlan*>& plans,
                                 Fidelity fidelity)
    : placement_(&steps.placement()) {
  if (fidelity == Fidelity::exact || !are_self_contained(*placement_, plans)) return;
  const Racks& racks = placement_->workload().cluster.racks;
  // Without traffic between stages, the folding does not show which racks a pipeline stands in.
  const bool racks_unseen = placement_->stages() == 1 && racks.have_links();
  // The steps alone do not show which pipelines keep snapshots.
  if (!racks_unseen) folding_ = finer_than_both(steps.folding(), same_work(*placement_, *plans.front()));
  // With shard groups, it matters whether two damaged replicas held the same shard.
  if (has_many_equal_replicas(*placement_) && placement_->layout().options.shard_group == 0)
    block_ = racks.oversubscription > 1 ? pipelines_per_rack() : 1;
}

/// Returns 0 unless the racks hold equal blocks of pipelines in the same way.
int EquivalentNodes::pipelines_per_rack() const {
  const Fabric& fabric = placement_->fabric();
  const auto rack_of = [&](int pipeline) { return fabric.rack(counterpart(0, pipeline)); };
  int block = 1;
  while (block < placement_->pipelines() && rack_of(block) == rack_of(0)) ++block;
  if (placement_->pipelines() % block != 0) return 0;
  // Each rack must belong to one block, and stand for one rack of the first block.
  std::map<int, std::pair<int, int>> by_rack;
  std::map<std::pair<int, int>, int> racks;
  for (int node = 0; node < fabric.nodes(); ++node) {
    const std::pair role(pipeline_of(node) / block, fabric.rack(counterpart(node, 0)));
    if (by_rack.try_emplace(fabric.rack(node), role).first->second != role ||
        racks.try_emplace(role, fabric.rack(node)).first->second != fabric.rack(node))
      return 0;
  }
  return block;
}

int EquivalentNodes::counterpart(int node, int pipeline) const {
  const Worker& worker = *placement_->worker_on({node, 0});
  const int replica =
      worker.replica + (pipeline - worker.pipeline) * placement_->layout().stage(worker.stage).dp;
  const auto rank = std::ranges::find(worker.gpus, Place{node, 0}) - worker.gpus.begin();
  return placement_->worker(replica, worker.stage).gpus[rank].node;
}

std::vector<int> EquivalentNodes::lowest(const std::vector<int>& damaged) const {
  if (folding_.empty() && block_ == 0) return damaged;
  // The senders to several nodes may lie in any rack, which matters only if their traffic can fill its
  // uplink.
  const Racks& racks = placement_->workload().cluster.racks;
  const bool may_fill_an_uplink = racks.oversubscription > 1 &&
                                  static_cast<double>(damaged.size()) > racks.nodes / racks.oversubscription;
  std::map<int, int> targets;  // for each damaged pipeline
  for (const int node : damaged) targets[pipeline_of(node)] = -1;
  if (targets.size() == 1 && !folding_.empty()) {
    targets.begin()->second = folding_[targets.begin()->first];
  } else if (block_ > 0 && !may_fill_an_uplink) {
    // The pipelines are taken in the order of their damaged places, so that equal damage gives equal results.
    std::vector<int> in_order = damaged;
    std::ranges::stable_sort(in_order, {}, [&](int node) { return counterpart(node, 0); });
    std::map<int, int> next_in_block;
    for (const int node : in_order) {
      const int first = static_cast<int>(next_in_block.size()) * block_;
      int& next = next_in_block.try_emplace(pipeline_of(node) / block_, first).first->second;
      if (int& target = targets[pipeline_of(node)]; target < 0) target = next++;
    }
  } else {
    return damaged;
  }
  std::vector<int> nodes = damaged;
  for (int& node : nodes) node = counterpart(node, targets[pipeline_of(node)]);
  return nodes;
}

}  // namespace elsim::recovery
