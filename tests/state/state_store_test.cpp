#include "sim/state/state_store.hpp"

#include <bit>

#include <fmt/format.h>

#include "support/dice.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

/// A job at version 0 with all its copies in place.
struct Protected {
  explicit Protected(const Sets& sets)
      : scenario(plain(sets)),
        placement(scenario.job.workload, *scenario.job.layout),
        replication(scenario.policies.front().redundancy->replicate(placement)),
        live(state::share(live_shards(placement))),
        copies(state::share(replicated_shards(placement, replication))),
        store(scenario.job.workload, live, copies) {}

  /// Bit i of `lost` stands for node i.
  state::RestorePoint after_losing(unsigned lost) const {
    state::StateStore left = store;
    for (unsigned node = 0; node < 32; ++node) {
      if ((lost >> node & 1U) != 0) left.lose(static_cast<int>(node));
    }
    return left.newest(replication);
  }

  scenario::Scenario scenario;
  Placement placement;
  ReplicationPlan replication;
  state::SharedShardMap live;
  state::SharedShardMap copies;
  state::StateStore store;
};

}  // namespace

TEST_CASE(
    "Of 120 pairs and 560 triples of 16 stages, vanilla survives 104 and 352, double 120 and 544, groups 112 "
    "and 448",
    "[state]") {
  const auto [kind, at_once, survived] = GENERATE(table<std::string, int, int>({{"vanilla", 2, 104},
                                                                                {"double", 2, 120},
                                                                                {"vanilla", 3, 352},
                                                                                {"double", 3, 544},
                                                                                {"group", 2, 112},
                                                                                {"group", 3, 448}}));
  const std::string payload = GENERATE("gradients", "state");
  if (kind == "group" && payload == "gradients") return;
  const Protected job({"model.layers=16", "cluster.nodes=16", "layout={pp: 16}",
                       "policies.p.redundancy.kind=" + kind, "policies.p.redundancy.payload=" + payload});
  int count = 0;
  for (unsigned lost = 0; lost < 1U << 16U; ++lost) {
    if (std::popcount(lost) == at_once && job.after_losing(lost).in_memory()) ++count;
  }
  CHECK(count == survived);
}

TEST_CASE("Peers recover a lost replica under ZeRO 0, and not its shard under ZeRO 1", "[state]") {
  const auto [kind, zero, source] =
      GENERATE(table<std::string, std::string, state::Source>({{"peers", "0", state::Source::peer},
                                                               {"peers", "1", state::Source::checkpoint},
                                                               {"none", "0", state::Source::checkpoint},
                                                               {"vanilla", "0", state::Source::peer},
                                                               {"vanilla", "1", state::Source::replica},
                                                               {"vanilla", "3", state::Source::replica}}));
  Protected job(
      {"layout={dp: 4}", "training.global_batch=4", "layout.zero=" + zero, "policies.p.redundancy=" + kind});
  job.store.commit_checkpoint(0);
  CHECK(job.after_losing(0b0100).source == source);
}

TEST_CASE("Training resumes from the newest version of which every piece has a holder", "[state]") {
  Protected job({"policies.p.redundancy={kind: vanilla, payload: state}"});
  job.store.train_to(30);
  job.store.commit_copies(20, job.copies);
  job.store.commit_checkpoint(10);
  CHECK(job.after_losing(0).version == 30);
  CHECK(job.after_losing(0b0010).version == 20);
  CHECK(job.after_losing(0b0011).version == 10);
  CHECK(job.after_losing(0b0011).lost == BlockRange{0, 3});
  job.store.commit_checkpoint(25);
  CHECK(job.after_losing(0b0010).source == state::Source::checkpoint);
}

TEST_CASE("Copies of gradients that stopped following the training protect nothing newer", "[state]") {
  Protected job({"policies.p.redundancy=vanilla"});
  job.store.lose(1);  // which holds the copy of stage 2, and is replaced
  job.store.resume(0, job.live);
  job.store.train_to(5, true);
  CHECK(job.after_losing(0b0010).version == 5);
  CHECK(job.after_losing(0b0100).source == state::Source::scratch);
}

TEST_CASE("Copies of weights alone recover with a reset, unless a checkpoint is as new", "[state]") {
  Protected job({"policies.p.redundancy={kind: vanilla, payload: weights}"});
  job.store.train_to(9);
  job.store.commit_copies(8, job.copies);
  CHECK(job.after_losing(0b0010).resets_optimizer);
  CHECK(job.after_losing(0b0010).version == 8);
  job.store.commit_checkpoint(8);
  CHECK_FALSE(job.after_losing(0b0010).resets_optimizer);
}

TEST_CASE("Without embeddings in the sends, only the middle stages can be recovered", "[state]") {
  const Protected job({"model=llama-2-7b", "policies.p.redundancy={kind: double, embeddings: false}"});
  CHECK(job.after_losing(0b0001).lost == BlockRange{0, 1});
  CHECK(job.after_losing(0b0010).source == state::Source::replica);
  CHECK(job.after_losing(0b1000).source == state::Source::scratch);
}

TEST_CASE("Double recovers from memory whenever vanilla does, on random layouts and losses",
          "[state][property]") {
  int only_double = 0;
  for (int seed = 0; seed < 150; ++seed) {
    Dice dice(seed);
    const int tp = dice.among({1, 2});
    const int pp = dice.between(1, 5);
    const int dp = dice.between(1, 3);
    const int per_node = dice.among({1, 2, 4});
    const int nodes = (tp * pp * dp + per_node - 1) / per_node;
    const Sets sets{
        "model.layers=7",
        "training.global_batch=6",
        fmt::format("cluster.nodes={}", nodes),
        fmt::format("cluster.gpus_per_node={}", per_node),
        fmt::format("cluster.racks={{nodes: {}}}", dice.between(1, 4)),
        fmt::format("layout={{tp: {}, pp: {}, dp: {}, zero: {}}}", tp, pp, dp, dice.between(0, 3)),
        fmt::format("layout.order={}", dice.among({"[tp, dp, pp]", "[tp, pp, dp]"})),
        fmt::format("policies.p.redundancy.payload={}", dice.among({"gradients", "state"})),
        fmt::format("policies.p.redundancy.across={}", dice.among({"node", "rack"}))};
    const Protected single(sets + Sets{"policies.p.redundancy.kind=vanilla"});
    const Protected both(sets + Sets{"policies.p.redundancy.kind=double"});
    for (int trial = 0; trial < 20; ++trial) {
      unsigned lost = 0;
      for (int count = dice.between(1, 4); count > 0; --count)
        lost |= 1U << static_cast<unsigned>(dice.between(0, nodes - 1));
      CAPTURE(sets, lost);
      const bool by_vanilla = single.after_losing(lost).in_memory();
      const bool by_double = both.after_losing(lost).in_memory();
      REQUIRE((by_double || !by_vanilla));
      if (nodes > std::popcount(lost) && std::popcount(lost) <= 1) REQUIRE(by_vanilla);
      only_double += by_double && !by_vanilla ? 1 : 0;
    }
  }
  CHECK(only_double > 100);
}

TEST_CASE("A tier keeps its newest versions, so a job can go back past a bad one", "[state]") {
  Protected job({});
  job.store.train_to(45);
  for (const int version : {10, 20, 30, 40})
    job.store.commit_checkpoint(version, state::Tier::storage, {}, 3);
  CHECK(job.after_losing(0b0010).version == 40);
  job.store.discard_after(25);
  CHECK(job.after_losing(0).version == 20);
  job.store.discard_after(19);  // version 10 was the fourth newest
  CHECK(job.after_losing(0).source == state::Source::scratch);
}

TEST_CASE("A recovery reads the newest version that survives, from the nearest tier that has it", "[state]") {
  Protected job({});
  ShardMap own_hosts = job.live->all();
  for (Shard& shard : own_hosts) shard.place = Place::host(shard.place.node);
  job.store.train_to(35);
  job.store.commit_checkpoint(10);
  job.store.commit_checkpoint(20, state::Tier::disk, state::share(own_hosts));
  job.store.commit_checkpoint(30, state::Tier::host, state::share(own_hosts));
  const auto newest = [&] {
    const state::RestorePoint restore = job.store.newest(job.replication);
    return std::pair(restore.version, restore.tier);
  };
  job.store.crash(1);
  CHECK(newest() == std::pair<state::Version, state::Tier>(30, state::Tier::host));
  job.store.destroy(state::Tier::host);
  CHECK(newest() == std::pair<state::Version, state::Tier>(20, state::Tier::disk));
  job.store.lose(1);  // its disk goes with it
  CHECK(newest() == std::pair<state::Version, state::Tier>(10, state::Tier::storage));
}

}  // namespace elsim::test
