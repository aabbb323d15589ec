#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "sim/state/cells.hpp"
#include "sim/state/state_store.hpp"
#include "sim/transfer/assignment.hpp"
#include "sim/transfer/move.hpp"
#include "sim/transfer/pools.hpp"
#include "transfer/random_change.hpp"
#include "transfer/replay.hpp"

namespace elsim::test {
namespace {

/// A change between two layouts with the same tp and ep. Each node's state is also in the next node's host
/// memory, and one node is lost.
struct MirroredChange {
  explicit MirroredChange(Dice dice)
      : workload(cluster_for(dice).job.workload), candidates(workload.cluster.nodes) {
    const int tp = dice.among({2, 4, 8});
    const int ep = dice.between(1, 2);
    const auto any_layout = [&](int nodes) {
      const int pp = dice.between(1, nodes * 4 / (tp * ep) >= 2 ? 2 : 1);
      const Grid grid{.tp = tp, .pp = pp, .dp = std::min(nodes * 4 / (tp * pp * ep), 3) * ep, .ep = ep};
      return rectangle(workload, grid, {.zero = dice.between(0, 3)});
    };
    from = any_layout(dice.between(4, 7));
    to = any_layout(dice.between(4, 6));
    lost = dice.between(0, 3);
    std::iota(candidates.begin(), candidates.end(), 0);
    std::erase(candidates, lost);
  }

  static scenario::Scenario cluster_for(Dice& dice) {
    return scenario_from(
        "{model: {layers: 4, hidden: 1024, heads: 8, ffn: 1024, vocab: 256, moe: {experts: 4, top_k: 2}},"
        " cluster: {nodes: 7, gpus_per_node: 4}, training: {global_batch: 64}}",
        {fmt::format("cluster.inter_node={{bandwidth: 100GB/s, nics: {}}}", dice.among({1, 2, 4, 8})),
         fmt::format("cluster.racks={{nodes: 3, oversubscription: {}, nvlink: {}}}", dice.among({1, 6}),
                     dice.one_in(4))});
  }

  ShardMap held(TpSymmetry symmetry) const {
    const Placement placement(workload, from);
    ReplicationPlan replication;
    for (const Worker& worker : placement.workers()) {
      for (Place& gpu : replication.copies.emplace_back(Copy{placement.index(worker), worker.gpus}).holders)
        gpu.node = (gpu.node + 1) % placement.fabric().nodes();
    }
    ShardMap all = state::whole_state(workload, Place::storage());
    for (const ShardMap& some :
         {live_shards(placement, symmetry), replicated_shards(placement, replication, symmetry)})
      std::ranges::copy_if(some, std::back_inserter(all),
                           [&](const Shard& each) { return each.place.node != lost; });
    return all;
  }
  ShardMap slots(TpSymmetry symmetry) const { return live_shards(Placement(workload, to), symmetry); }

  Workload workload;
  Layout from;
  Layout to;
  int lost = 0;
  std::vector<int> candidates;
};

}  // namespace

TEST_CASE("A plan for the first GPU of each tp group expands to a valid plan for all GPUs",
          "[mirror][property]") {
  for (int seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    const MirroredChange change{Dice(seed)};
    const Workload& workload = change.workload;
    const TpSymmetry symmetry = tp_symmetry_of(workload, change.to);
    REQUIRE(symmetry.width == std::min(change.to.stage(0).tp, 4));
    REQUIRE(expanded(change.slots(symmetry), symmetry) == change.slots({}));

    const int count = nodes_of(workload, change.to);
    const ShardMap held = change.held(symmetry);
    const std::vector<int> nodes =
        transfer::assign_nodes(workload, held, change.slots(symmetry), count, change.candidates);
    const ShardMap needed = state::on_nodes(change.slots(symmetry), nodes);
    Fabric fabric = fabric_of(workload);
    fabric.set_width(symmetry.width);
    transfer::Move move = transfer::plan_move(workload, fabric, held, needed);
    REQUIRE(move.bytes.value == Approx(transfer::least_bytes(workload, change.held({}), change.slots({}),
                                                             count, change.candidates)
                                           .value)
                                    .margin(20));
    REQUIRE(move.time.value ==
            Approx(transfer::plan_move(workload, fabric, held, needed, Fidelity::exact).time.value)
                .epsilon(1e-6));
    const ShardMap all_needed = state::on_nodes(change.slots({}), nodes);
    REQUIRE(
        transfer::least_move_time(workload, fabric, held, needed).value ==
        Approx(transfer::least_move_time(workload, fabric_of(workload), change.held({}), all_needed).value)
            .epsilon(1e-9));
    move.plan = expanded(move.plan, symmetry);
    REQUIRE(Replay(workload, change.held({}), all_needed, move).faults == 0);
  }
}

TEST_CASE("tp symmetry is not used where the GPUs of a tp group are not equivalent", "[mirror]") {
  const auto width = [](const Sets& sets) {
    const scenario::Scenario scenario = plain(
        Sets{"cluster.gpus_per_node=6", "training.global_batch=6", "layout={tp: 2, pp: 2, dp: 3}"} + sets);
    return tp_symmetry_of(scenario.job.workload, scenario.job.layout.value()).width;
  };
  CHECK(width({}) == 2);
  CHECK(width({"cluster.inter_node.nics=2"}) == 1);  // the second tp group spans both NICs
  CHECK(width({"layout.order=[dp, tp, pp]"}) == 1);
}

TEST_CASE("A copy left behind by an earlier layout with another tp is still usable", "[mirror][state]") {
  const scenario::Scenario scenario = plain({"cluster.gpus_per_node=2", "training.global_batch=4"});
  const Workload& workload = scenario.job.workload;
  const Placement before(workload, rectangle(workload, {.tp = 2, .pp = 2}, {}));
  const Placement after(workload, rectangle(workload, {.tp = 1, .pp = 4}, {}));
  const ReplicationPlan ring{.uses_peers = true,
                             .copies = {{0, before.workers()[1].gpus}, {1, before.workers()[0].gpus}}};
  state::StateStore store(workload, state::share_live(before), state::share_copies(before, ring));
  REQUIRE(store.symmetry().width == 2);
  store.resume(0, state::share_live(after), state::share({}), NumberRuns({0, 1}));
  store.lose(1);
  CHECK(store.newest(ring).source == state::Source::replica);
  store.lose(0);
  CHECK(store.newest(ring).source == state::Source::scratch);
}

TEST_CASE("Assigning stage by stage moves no more than the best of all assignments", "[pools][property]") {
  int split = 0;
  for (int seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const scenario::Scenario scenario = plain({"cluster.nodes=64", "training.global_batch=64"});
    const Workload& workload = scenario.job.workload;
    const int pp = dice.between(2, 4);
    const auto shards = [&](int dp) {
      return live_shards(Placement(workload, rectangle(workload, {.pp = pp, .dp = dp}, {.zero = 1})));
    };
    const int before = dice.between(2, 16);
    const int after = std::clamp(before + dice.between(-3, 2), 1, 15);
    ShardMap held = shards(before);
    for (Shard copy : shards(before)) {
      copy.place = Place::host((copy.place.node + before) % (before * pp));
      if (copy.slice.kind != StateKind::weights) held.push_back(copy);
    }
    std::vector<int> candidates(static_cast<std::size_t>(std::max(before, after) * pp) + 2);
    std::iota(candidates.begin(), candidates.end(), 0);
    for (int failures = dice.between(0, 2); failures > 0; --failures) {
      const int lost = dice.between(0, before * pp - 1);
      std::erase(candidates, lost);
      std::erase_if(held, [&](const Shard& shard) { return shard.place.node == lost; });
    }
    const ShardMap slots = shards(after);
    split += transfer::split_into_pools(workload, held, slots, after * pp, candidates) ? 1 : 0;
    const ShardMap needed =
        state::on_nodes(slots, transfer::assign_nodes(workload, held, slots, after * pp, candidates));
    REQUIRE(transfer::plan_transfer(workload, fabric_of(workload), held, needed).bytes().value ==
            Approx(transfer::least_bytes(workload, held, slots, after * pp, candidates).value).margin(64));
  }
  CHECK(split >= 30);
  CHECK(split < 100);
}

}  // namespace elsim::test
