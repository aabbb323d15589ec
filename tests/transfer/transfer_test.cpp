#include <algorithm>
#include <map>
#include <numeric>

#include <fmt/format.h>

#include "sim/state/cells.hpp"
#include "sim/transfer/assignment.hpp"
#include "sim/transfer/link_loads.hpp"
#include "sim/transfer/move.hpp"
#include "transfer/random_change.hpp"
#include "transfer/replay.hpp"

namespace elsim::test {
namespace {

ShardMap shards_of(const Workload& workload, const Grid& grid, int zero) {
  return live_shards(Placement(workload, rectangle(workload, grid, {.zero = zero})));
}

transfer::Move move_between(const Workload& workload, const ShardMap& held, const ShardMap& needed) {
  return transfer::plan_move(workload, fabric_of(workload), held, needed);
}

Bytes moved_of(const transfer::TransferPlan& plan, StateKind kind) {
  Bytes total;
  for (const transfer::Transfer& transfer : plan.transfers)
    total += transfer.slice.kind == kind ? transfer.bytes : Bytes{};
  return total;
}

/// Returns a scenario with a tiny model that has experts and a tied head.
scenario::Scenario tiny_moe(const Sets& sets) {
  return scenario_from(
      "{model: {layers: 4, hidden: 64, heads: 8, ffn: 128, vocab: 256, tied_embeddings: true,"
      " moe: {experts: 4, top_k: 2}}, cluster: {nodes: 5, gpus_per_node: 2}, training: {global_batch: 64}}",
      sets);
}

/// Plans and replays a move in which two stages, with 28 GB of state each, swap nodes.
std::pair<transfer::Move, Replay> trade_places(const scenario::Scenario& scenario) {
  const Workload& workload = scenario.job.workload;
  const ShardMap held = shards_of(workload, {1, 2, 1}, 0);
  const ShardMap needed = state::on_nodes(held, {1, 0});
  const transfer::Move move = move_between(workload, held, needed);
  return {move, Replay(workload, held, needed, move)};
}

}  // namespace

TEST_CASE("A move to the same layout transfers nothing", "[transfer]") {
  const scenario::Scenario scenario = plain({"training.global_batch=4"});
  const ShardMap held = shards_of(scenario.job.workload, {1, 2, 2}, 1);
  const transfer::Move move = move_between(scenario.job.workload, held, held);
  CHECK(move.plan.transfers.empty());
  CHECK(move.time.value == 0);
}

TEST_CASE("Pieces of the weights in thousands of hosts are used, and cut up no other node's transfers",
          "[transfer]") {
  constexpr int nodes = 10'000;
  constexpr int pieces = 32;
  const scenario::Scenario scenario = plain({fmt::format("cluster.nodes={}", nodes + 1), "layout={dp: 1}"});
  const Workload& workload = scenario.job.workload;
  const Slice weights{StateKind::weights, Part::dense, {0, workload.model->blocks()}};
  ShardMap held{{weights, {nodes, 0}}};
  ShardMap needed;
  for (int node = 0; node < nodes; ++node) {
    needed.push_back({weights, {node, 0}});
    const double piece = node % pieces;
    if (node >= nodes / 2)
      held.push_back({{weights.kind, weights.part, weights.blocks, piece / pieces, (piece + 1) / pieces},
                      Place::host(node)});
  }
  const transfer::TransferPlan plan = transfer::plan_transfer(workload, fabric_of(workload), held, needed);
  CHECK(plan.bytes() / size_of(workload, weights) == Approx(nodes * (1 - 0.5 / pieces)));
  CHECK(std::ranges::count(plan.transfers, Place{0, 0}, &transfer::Transfer::to) == 1);
}

TEST_CASE("When the last of four ZeRO 1 ranks leaves, half the optimizer state moves and no weights",
          "[transfer]") {
  const scenario::Scenario scenario = plain({"training.global_batch=4"});
  const Workload& workload = scenario.job.workload;
  const transfer::Move move =
      move_between(workload, shards_of(workload, {1, 1, 4}, 1), shards_of(workload, {1, 1, 3}, 1));
  CHECK(moved_of(move.plan, StateKind::weights).value == 0);
  CHECK(move.bytes.value == exactly(48e9 / 2));
  CHECK(move.time.value == exactly(12e9 / 50e9));  // the last rank sends its whole quarter
  CHECK(move.senders == std::vector{1, 2, 3});
}

TEST_CASE("A slice enters a node once, and is relayed to the other GPUs as it arrives", "[transfer]") {
  const Sets four_gpus{"cluster.gpus_per_node=4", "training.global_batch=8"};
  const auto grow = [&](const Sets& sets) {
    const scenario::Scenario scenario = plain(four_gpus + sets);
    const Workload& workload = scenario.job.workload;
    return move_between(workload, shards_of(workload, {1, 1, 4}, 0), shards_of(workload, {1, 1, 8}, 0));
  };
  CHECK(grow({}).bytes.value == exactly(56e9));
  CHECK(grow({}).time.value == exactly(56e9 / 50e9));
  // Each GPU receives three quarters of the state from the other GPUs of its node.
  CHECK(grow({"cluster.intra_node.bandwidth=10GB/s"}).time.value == exactly(42e9 / 10e9));
}

TEST_CASE("Three new replicas are filled from two in the time that each needs to receive", "[transfer]") {
  const scenario::Scenario scenario = plain({"cluster.nodes=5", "training.global_batch=5"});
  const Workload& workload = scenario.job.workload;
  const transfer::Move move =
      move_between(workload, shards_of(workload, {1, 1, 2}, 0), shards_of(workload, {1, 1, 5}, 0));
  CHECK(move.time.value == exactly(56e9 / 50e9));
}

TEST_CASE("The only holder of a slice does not also send what other nodes can send", "[transfer]") {
  const scenario::Scenario scenario = plain();
  const Workload& workload = scenario.job.workload;
  const Slice common{StateKind::weights, Part::dense, {1, 2}};
  const Slice rare{StateKind::weights, Part::dense, {2, 3}};
  const transfer::Move move = move_between(workload, {{common, {0, 0}}, {common, {1, 0}}, {rare, {0, 0}}},
                                           {{common, {2, 0}}, {rare, {3, 0}}});
  CHECK(move.time.value == exactly(2e9 / 50e9));
}

TEST_CASE("A slice comes from the same node, else a GPU, else a host, else storage", "[transfer]") {
  const scenario::Scenario scenario = plain({"cluster.host.pcie=4GB/s"});
  const Workload& workload = scenario.job.workload;
  const Slice slice{StateKind::weights, Part::dense, {1, 2}};
  const ShardMap needed{{slice, {0, 0}}};
  ShardMap held;
  for (const auto& [source, seconds] : {std::pair(Place::storage(), 1.0), std::pair(Place::host(1), 0.5),
                                        std::pair(Place{2, 0}, 0.04), std::pair(Place::host(0), 0.5)}) {
    held.push_back({slice, source});
    const transfer::Move move = move_between(workload, held, needed);
    REQUIRE(move.plan.transfers.size() == 1);
    CHECK(move.plan.transfers.front().from == source);
    CHECK(move.time.value == exactly(seconds));
    CHECK(transfer::least_move_time(workload, fabric_of(workload), held, needed).value == exactly(seconds));
  }
}

TEST_CASE("Replicas are fed from their own rack where the uplinks are narrow", "[transfer]") {
  const scenario::Scenario scenario =
      plain({"cluster.racks={nodes: 2, oversubscription: 8}", "training.global_batch=4"});
  const Workload& workload = scenario.job.workload;
  const ShardMap two = shards_of(workload, {1, 1, 2}, 0);
  const Fabric crossed(workload.cluster, {0, 1, 1, 0});
  CHECK(transfer::plan_move(workload, crossed, two, state::on_nodes(two, {2, 3})).time.value ==
        exactly(56e9 / 50e9));

  const transfer::Move across = move_between(workload, two, state::on_nodes(two, {2, 3}));
  CHECK(across.time.value == exactly(56e9 / 12.5e9));  // the state crosses the uplinks once
  CHECK(transfer::bottleneck_of(workload.cluster, fabric_of(workload), across).kind ==
        transfer::LinkKind::uplink_out);
}

TEST_CASE("GPUs without room for both old and new state move in waves", "[transfer][staging]") {
  const Sets slow_start{"cluster.inter_node.latency=1s"};
  CHECK_FALSE(trade_places(plain(slow_start + Sets{"cluster.gpu.memory=56GB"})).first.staging.frees_early);

  const auto [move, replay] = trade_places(plain(slow_start + Sets{"cluster.gpu.memory=35GB"}));
  CHECK(move.staging.waves == 4);
  CHECK(move.time.value == exactly(4 + 28e9 / 50e9));
  CHECK(replay.faults == 0);
  CHECK(replay.peak.value == exactly(35e9));
}

TEST_CASE("GPUs with no room at all go through their hosts", "[transfer][staging]") {
  const auto [move, replay] = trade_places(plain({"cluster.gpu.memory=28GB", "cluster.host.pcie=10GB/s"}));
  CHECK(move.time.value == exactly(2.8 + 2.8));
  CHECK(replay.faults == 0);
  CHECK(replay.peak.value == exactly(28e9));
}

TEST_CASE("Where the hosts have no room either, state goes through storage", "[transfer][staging]") {
  const scenario::Scenario scenario = plain(
      {"cluster.gpu.memory=28GB", "cluster.host.memory=20GB", "cluster.storage={write: 2GB/s, read: 4GB/s}"});
  const auto [move, replay] = trade_places(scenario);
  CHECK(move.time.value == exactly(56e9 / 2e9 + 56e9 / 4e9));
  CHECK(move.senders == std::vector{0, 1});
  CHECK(replay.faults == 0);
  CHECK(replay.peak.value == exactly(28e9));
  const Workload& workload = scenario.job.workload;
  CHECK(transfer::bottleneck_of(workload.cluster, fabric_of(workload), move).kind ==
        transfer::LinkKind::storage_write);
}

TEST_CASE("Replaying a move shows that each GPU gets exactly what it needs, from a place that had it",
          "[transfer][property]") {
  int staged = 0;
  for (int seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    Workload workload =
        tiny_moe({fmt::format("cluster.racks={{nodes: 2, nvlink: {}}}", dice.one_in(3))}).job.workload;
    const RandomChange change(dice, workload);
    std::map<Place, Bytes> sizes;
    for (const Shard& shard : change.needed) sizes[shard.place] += size_of(workload, shard.slice);
    const Bytes fullest =
        std::ranges::max_element(sizes, {}, [](auto& entry) { return entry.second; })->second;
    workload.cluster.gpu.memory = workload.model->reserved({}) + fullest * dice.among({1.0, 1.1, 1.4, 9.0});
    if (dice.one_in(2)) workload.cluster.host.memory = fullest;

    const transfer::Move move = move_between(workload, change.held, change.needed);
    const Replay replay(workload, change.held, change.needed, move);
    REQUIRE(replay.faults == 0);
    CAPTURE(move.staging.waves);
    // The 5% margin allows for a cut that falls within a grain.
    REQUIRE(replay.peak / transfer::room_for_state(workload) <= 1.05);
    staged += move.staging.frees_early ? 1 : 0;
  }
  CHECK(staged >= 8);
}

TEST_CASE("No other assignment of nodes moves fewer bytes", "[transfer][property]") {
  const scenario::Scenario scenario = tiny_moe({});
  const Workload& workload = scenario.job.workload;
  for (int seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const RandomChange change(dice, workload);
    const auto moved = [&](const ShardMap& needed) {
      return transfer::plan_transfer(workload, fabric_of(workload), change.held, needed).bytes();
    };
    std::vector<int> nodes = change.candidates;
    Bytes least = moved(state::on_nodes(change.slots, nodes));
    while (std::ranges::next_permutation(nodes).found)
      least = std::min(least, moved(state::on_nodes(change.slots, nodes)));
    REQUIRE(moved(change.needed).value == Approx(least.value).margin(5));
    REQUIRE(
        transfer::least_bytes(workload, change.held, change.slots, change.nodes, change.candidates).value ==
        Approx(least.value).margin(5));
  }
}

TEST_CASE("Among many replicas, no exchange of two nodes moves fewer bytes", "[transfer][property]") {
  const scenario::Scenario scenario = plain({"cluster.nodes=26", "training.global_batch=32"});
  const Workload& workload = scenario.job.workload;
  const ShardMap held = shards_of(workload, {1, 2, 12}, GENERATE(0, 1));
  const ShardMap slots = shards_of(workload, {1, 2, 13}, 1);
  std::vector<int> nodes(26);
  std::iota(nodes.begin(), nodes.end(), 0);
  const auto moved = [&] {
    return transfer::plan_transfer(workload, fabric_of(workload), held, state::on_nodes(slots, nodes))
        .bytes();
  };
  const Bytes bound = transfer::least_bytes(workload, held, slots, 26, nodes);
  nodes = transfer::assign_nodes(workload, held, slots, 26, nodes);
  REQUIRE(moved().value == Approx(bound.value).margin(26));
  for (int& one : nodes) {
    for (int& other : nodes) {
      std::swap(one, other);
      REQUIRE(moved().value >= bound.value - 26);
      std::swap(one, other);
    }
  }
}

TEST_CASE("Where assignments tie, nodes keep their order", "[transfer]") {
  const scenario::Scenario scenario = plain({"cluster.nodes=20", "training.global_batch=20"});
  const Workload& workload = scenario.job.workload;
  const int replicas = GENERATE(4, 20);
  std::vector<int> left(replicas);
  std::iota(left.begin(), left.end(), 0);
  left.erase(left.begin() + 1);
  CHECK(transfer::assign_nodes(workload, shards_of(workload, {1, 1, replicas}, 0),
                               shards_of(workload, {1, 1, replicas - 1}, 0), replicas - 1, left) == left);
}

TEST_CASE("A node that holds a copy of its lost neighbour keeps its own place", "[transfer]") {
  const scenario::Scenario scenario = plain({"cluster.nodes=5"});
  const Workload& workload = scenario.job.workload;
  const ShardMap stages = shards_of(workload, {1, 4, 1}, 0);
  ShardMap held = stages;
  for (Shard& shard : held) shard.place = shard.place.node == 1 ? Place::host(2) : shard.place;
  CHECK(transfer::assign_nodes(workload, held, stages, 4, {0, 2, 3, 4}) == std::vector{0, 4, 2, 3});
}

TEST_CASE("Merging symmetric flows gives the same move time as simulating each flow",
          "[transfer][property]") {
  for (int seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const scenario::Scenario scenario =
        tiny_moe({"model.hidden=1024", fmt::format("cluster.nodes={}", dice.between(4, 9)),
                  fmt::format("cluster.gpus_per_node={}", dice.among({1, 4, 4, 8})),
                  fmt::format("cluster.inter_node={{bandwidth: 100GB/s, nics: {}}}", dice.among({1, 4})),
                  fmt::format("cluster.racks={{nodes: 3, oversubscription: {}, nvlink: {}}}",
                              dice.among({1, 2, 6}), dice.one_in(4))});
    const Workload& workload = scenario.job.workload;
    const Fabric fabric = fabric_of(workload);
    const RandomChange change(dice, workload);
    const transfer::Move move = transfer::plan_move(workload, fabric, change.held, change.needed);
    REQUIRE(
        move.time.value ==
        Approx(transfer::plan_move(workload, fabric, change.held, change.needed, Fidelity::exact).time.value)
            .epsilon(1e-6));
    const Seconds busiest = transfer::bottleneck_of(workload.cluster, fabric, move).busy;
    REQUIRE(busiest <= move.time * (1 + 1e-6));
    REQUIRE(transfer::least_move_time(workload, fabric, change.held, change.needed) <= busiest * (1 + 1e-6));
  }
}

TEST_CASE("On a non-blocking fabric the median move takes at most 1.25 times its bound",
          "[transfer][property]") {
  std::vector<double> ratios;
  for (int seed = 0; ratios.size() < 200; ++seed) {
    Dice dice(seed);
    const scenario::Scenario scenario = scenario_from(
        "{model: mixtral-8x7b, cluster: {gpu: h100-80gb, nodes: 8}, training: {global_batch: 256}}",
        {fmt::format("cluster.nodes={}", dice.between(4, 8))});
    Workload workload = scenario.job.workload;
    workload.cluster.gpu.memory = Bytes{1e13};
    const RandomChange change(dice, workload);
    const transfer::Move move = move_between(workload, change.held, change.needed);
    REQUIRE(
        move.bytes.value ==
        Approx(
            transfer::least_bytes(workload, change.held, change.slots, change.nodes, change.candidates).value)
            .margin(20));
    // Skip moves that read from storage. They always meet their bound, and would make the median look better.
    const auto stored = [](const transfer::Transfer& transfer) { return transfer.from.is_storage(); };
    if (move.plan.transfers.empty() || std::ranges::any_of(move.plan.transfers, stored)) continue;
    ratios.push_back(move.time /
                     transfer::least_move_time(workload, fabric_of(workload), change.held, change.needed));
  }
  std::ranges::sort(ratios);
  INFO("median " << ratios[100] << ", 90th percentile " << ratios[180] << ", worst " << ratios.back());
  CHECK(ratios.front() >= 1 - 1e-9);
  CHECK(ratios[100] <= 1.25);
}

}  // namespace elsim::test
