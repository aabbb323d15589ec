#include "transfer/random_change.hpp"

#include <algorithm>
#include <numeric>

#include "sim/state/cells.hpp"
#include "sim/transfer/assignment.hpp"

namespace elsim::test {
namespace {

Layout any_layout(Dice& dice, const Workload& workload, int gpus) {
  const Model& model = *workload.model;
  ParallelOptions options{.zero = dice.between(0, 3), .shard_master = !dice.one_in(4)};
  options.cp = dice.among({1, 1, 1, 2});
  if (options.zero > 0 && dice.one_in(4)) options.shard_group = 2;
  const int pp = dice.between(1, std::min(model.layers(), 8));
  const int tp = dice.among({1, 2, 4, 8});
  const int dp = std::max(gpus / (tp * pp * options.cp) - dice.among({0, 0, 1}), 1);
  const bool uneven = dice.one_in(3);
  if (!uneven && 2 * pp <= model.layers() && dice.one_in(4)) {
    options.chunks = 2;
    options.schedule = Schedule::interleaved;
  }
  Layout layout = rectangle(workload, {.tp = tp, .pp = pp, .dp = dp, .ep = dice.among({1, 1, 2})}, options);
  if (!uneven) return layout;

  Pipeline& pipeline = layout.pipelines.front();
  const int widest = dp % 2 == 0 ? 2 : 1;
  pipeline.count = dp / widest;
  for (Stage& stage : pipeline.stages)
    stage = {{}, dice.among({tp, std::max(tp / 2, 1)}), dice.between(1, widest)};
  std::vector<int> layers(pp, 1);
  for (int left = model.layers() - pp; left > 0; --left) ++layers[dice.between(0, pp - 1)];
  assign_chunks(model, layers, pipeline.stages);
  return layout;
}

/// Returns copies of each worker's state in the host memory of the next node.
ShardMap copies_of(const Placement& placement, Payload payload) {
  ReplicationPlan replication{.payload = payload};
  for (const Worker& worker : placement.workers()) {
    Copy& copy = replication.copies.emplace_back(Copy{placement.index(worker), worker.gpus});
    for (Place& gpu : copy.holders) gpu.node = (gpu.node + 1) % placement.fabric().nodes();
  }
  return replicated_shards(placement, replication);
}

}  // namespace

Layout random_layout(Dice& dice, const Workload& workload, int gpus) {
  for (;;) {
    Layout layout = any_layout(dice, workload, gpus);
    if (layout.gpus() <= gpus && !layout_error(workload, layout)) return layout;
  }
}

RandomChange::RandomChange(Dice& dice, const Workload& workload) : candidates(workload.cluster.nodes) {
  const Cluster& cluster = workload.cluster;
  const int arriving = dice.between(0, cluster.nodes / 2);
  const Placement before(workload,
                         random_layout(dice, workload, (cluster.nodes - arriving) * cluster.gpus_per_node));
  held = live_shards(before);
  if (dice.one_in(2)) {
    const ShardMap copies = copies_of(before, dice.among({Payload::gradients, Payload::state}));
    held.insert(held.end(), copies.begin(), copies.end());
  }
  std::iota(candidates.begin(), candidates.end(), 0);
  for (int going = dice.between(0, 2); going > 0; --going) {
    const auto gone = candidates.begin() + dice.between(0, static_cast<int>(candidates.size()) - 1);
    if (dice.one_in(2)) std::erase_if(held, [&](const Shard& shard) { return shard.place.node == *gone; });
    candidates.erase(gone);
  }
  const ShardMap checkpoint = state::whole_state(workload, Place::storage());
  held.insert(held.end(), checkpoint.begin(), checkpoint.end());

  const int gpus = static_cast<int>(candidates.size()) * cluster.gpus_per_node;
  const Placement after(workload, random_layout(dice, workload, gpus));
  slots = live_shards(after);
  nodes = after.fabric().nodes();
  needed = state::on_nodes(slots, transfer::assign_nodes(workload, held, slots, nodes, candidates));
}

Fabric fabric_of(const Workload& workload) {
  return {workload.cluster,
          workload.cluster.racks_of(workload.cluster.first_nodes(workload.cluster.all_nodes()))};
}

}  // namespace elsim::test
