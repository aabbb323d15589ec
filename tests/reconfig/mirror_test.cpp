#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "reconfig/random_change.hpp"
#include "reconfig/replay.hpp"
#include "sim/reconfig/assignment.hpp"
#include "sim/reconfig/cells.hpp"
#include "sim/reconfig/ledger.hpp"
#include "sim/reconfig/move.hpp"
#include "sim/reconfig/pools.hpp"

namespace elsim::test {
namespace {

/// Two layouts with the same tp and ep. Each node's state is also in the next one's host, and one node is
/// lost.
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

  static Scenario cluster_for(Dice& dice) {
    return scenario_from(
        "{model: {layers: 4, hidden: 1024, heads: 8, ffn: 1024, vocab: 256, moe: {experts: 4, top_k: 2}},"
        " cluster: {nodes: 7, gpus_per_node: 4}, training: {global_batch: 64}}",
        {fmt::format("cluster.inter_node={{bandwidth: 100GB/s, nics: {}}}", dice.among({1, 2, 4, 8})),
         fmt::format("cluster.racks={{nodes: 3, oversubscription: {}, nvlink: {}}}", dice.among({1, 6}),
                     dice.one_in(4))});
  }

  Holdings held(Mirror mirror) const {
    const Placement placement(workload, from);
    Protection protection;
    for (const Worker& worker : placement.workers()) {
      for (Place& gpu : protection.copies.emplace_back(Copy{placement.index(worker), worker.gpus}).holders)
        gpu.node = (gpu.node + 1) % placement.fabric().nodes();
    }
    Holdings all = whole_state(workload, Place::storage());
    for (const Holdings& some :
         {live_holdings(placement, mirror), protected_holdings(placement, protection, mirror)})
      std::ranges::copy_if(some, std::back_inserter(all),
                           [&](const Holding& each) { return each.place.node != lost; });
    return all;
  }
  Holdings slots(Mirror mirror) const { return live_holdings(Placement(workload, to), mirror); }

  Workload workload;
  Layout from;
  Layout to;
  int lost = 0;
  std::vector<int> candidates;
};

}  // namespace

TEST_CASE("A plan for the first GPU of each tp group, mirrored, is a plan for all of them",
          "[mirror][property]") {
  for (int seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    const MirroredChange change{Dice(seed)};
    const Workload& workload = change.workload;
    const Mirror mirror = mirror_of(workload, change.to);
    REQUIRE(mirror.width == std::min(change.to.stage(0).tp, 4));
    REQUIRE(unmirrored(change.slots(mirror), mirror) == change.slots({}));

    const int count = nodes_of(workload, change.to);
    const Holdings held = change.held(mirror);
    const std::vector<int> nodes =
        assign_nodes(workload, held, change.slots(mirror), count, change.candidates);
    const Holdings needed = on_nodes(change.slots(mirror), nodes);
    Fabric fabric = fabric_of(workload);
    fabric.set_width(mirror.width);
    Move move = plan_move(workload, fabric, held, needed);
    REQUIRE(move.bytes.value ==
            Approx(least_bytes(workload, change.held({}), change.slots({}), count, change.candidates).value)
                .margin(20));
    REQUIRE(move.time.value ==
            Approx(plan_move(workload, fabric, held, needed, Fidelity::exact).time.value).epsilon(1e-6));
    const Holdings all_needed = on_nodes(change.slots({}), nodes);
    REQUIRE(least_move_time(workload, fabric, held, needed).value ==
            Approx(least_move_time(workload, fabric_of(workload), change.held({}), all_needed).value)
                .epsilon(1e-9));
    move.plan = unmirrored(move.plan, mirror);
    REQUIRE(Replay(workload, change.held({}), all_needed, move).faults == 0);
  }
}

TEST_CASE("Nothing is mirrored where the GPUs of a tp group are not alike", "[mirror]") {
  const auto width = [](const Sets& sets) {
    const Scenario scenario = plain(
        Sets{"cluster.gpus_per_node=6", "training.global_batch=6", "layout={tp: 2, pp: 2, dp: 3}"} + sets);
    return mirror_of(scenario.job.workload, scenario.job.layout.value()).width;
  };
  CHECK(width({}) == 2);
  CHECK(width({"cluster.inter_node.nics=2"}) == 1);  // the second group straddles them
  CHECK(width({"layout.order=[dp, tp, pp]"}) == 1);
}

TEST_CASE("A copy that an earlier layout with another tp left behind still counts", "[mirror][ledger]") {
  const Scenario scenario = plain({"cluster.gpus_per_node=2", "training.global_batch=4"});
  const Workload& workload = scenario.job.workload;
  const Placement before(workload, rectangle(workload, {.tp = 2, .pp = 2}, {}));
  const Placement after(workload, rectangle(workload, {.tp = 1, .pp = 4}, {}));
  const Protection ring{.uses_peers = true,
                        .copies = {{0, before.workers()[1].gpus}, {1, before.workers()[0].gpus}}};
  Ledger ledger(workload, share_live(before), share_copies(before, ring));
  REQUIRE(ledger.mirror().width == 2);
  ledger.resume(0, share_live(after), share({}), {0, 1});
  ledger.lose(1);
  CHECK(ledger.fall_back(ring).source == Source::replica);
  ledger.lose(0);
  CHECK(ledger.fall_back(ring).source == Source::scratch);
}

TEST_CASE("Assigning stage by stage moves no more than the best of all assignments", "[pools][property]") {
  int split = 0;
  for (int seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const Scenario scenario = plain({"cluster.nodes=64", "training.global_batch=64"});
    const Workload& workload = scenario.job.workload;
    const int pp = dice.between(2, 4);
    const auto holdings = [&](int dp) {
      return live_holdings(Placement(workload, rectangle(workload, {.pp = pp, .dp = dp}, {.zero = 1})));
    };
    const int before = dice.between(2, 16);
    const int after = std::clamp(before + dice.between(-3, 2), 1, 15);
    Holdings held = holdings(before);
    for (Holding copy : holdings(before)) {
      copy.place = Place::host((copy.place.node + before) % (before * pp));
      if (copy.slice.kind != StateKind::weights) held.push_back(copy);
    }
    std::vector<int> candidates(static_cast<std::size_t>(std::max(before, after) * pp) + 2);
    std::iota(candidates.begin(), candidates.end(), 0);
    for (int failures = dice.between(0, 2); failures > 0; --failures) {
      const int lost = dice.between(0, before * pp - 1);
      std::erase(candidates, lost);
      std::erase_if(held, [&](const Holding& holding) { return holding.place.node == lost; });
    }
    const Holdings slots = holdings(after);
    split += split_into_pools(workload, held, slots, after * pp, candidates) ? 1 : 0;
    const Holdings needed = on_nodes(slots, assign_nodes(workload, held, slots, after * pp, candidates));
    REQUIRE(plan_transfer(workload, fabric_of(workload), held, needed).bytes().value ==
            Approx(least_bytes(workload, held, slots, after * pp, candidates).value).margin(64));
  }
  CHECK(split >= 30);
  CHECK(split < 100);
}

}  // namespace elsim::test
