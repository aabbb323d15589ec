// Tests `stops: group`, under which healthy replicas train on while a damaged one recovers.

#include "job/support.hpp"

namespace elsim::test {
namespace {

const Sets one_group{
    "policies.p.redundancy=peers", "policies.p.on_failure=drop", "policies.p.stops=group",
    "recovery.regroup=20min",      "until={time: 2h}",           "events=[{at: 2000s, crash: 1}]"};

double time_lost(const job::Outcome& run) { return seconds(run.elapsed - run.time[Phase::useful]); }

}  // namespace

TEST_CASE("Only the damaged replica's share of a regroup is lost", "[groups]") {
  const std::string fault = GENERATE("{at: 2000s, crash: 1}", "{at: 2000s, fail: 1, repair: 0s}");
  const Sets sets = one_group + Sets{"events=[" + fault + "]"};
  // The margin is for the detection, and for steps that the fault and the run's end cut short.
  CHECK(time_lost(run_of_replicas(sets)) == Approx(1200.0 / 4).margin(25));
  CHECK(time_lost(run_of_replicas(sets + Sets{"policies.p.stops=job"})) == Approx(1200).margin(25));
}

TEST_CASE("A replica that respawns fetches its state from the GPUs of the others", "[groups]") {
  const job::Outcome run = run_of_replicas(one_group + Sets{"recovery.ladder=respawn"});
  REQUIRE(run.reconfigurations.size() == 2);
  const job::Reconfiguration::Result& joined = run.reconfigurations[1].result.value();
  CHECK(joined.tier == state::Tier::gpu);
  CHECK(joined.nodes.size() == 4);
  CHECK(downtime_of(run) == about(5));
  CHECK(seconds(run.reduced_batch) == Approx(90).margin(21));
}

TEST_CASE("A replica's fetch takes its time on the network while the others train", "[groups]") {
  // 56 GB arrive over one link of 0.1 GB/s, at the earliest after 560 s.
  const job::Outcome run =
      run_of_replicas(one_group + Sets{"model.per_layer.params=1e9", "cluster.inter_node.bandwidth=0.1GB/s",
                                       "recovery.regroup=0s", "policies.p.checkpoint=never"});
  CHECK(downtime_of(run) == about(5));
  CHECK(seconds(run.reduced_batch) > 560);
  CHECK(run.transfer_bytes.value == exactly(56e9));
}

TEST_CASE("A replica rejoins in the background though a tier still holds a layout with another tp",
          "[groups]") {
  const job::Outcome run = run_of(scenario_from(R"(model: llama-2-7b
cluster: {nodes: 4, gpus_per_node: 8, disk: {write: 0.2GB/s}}
training: {global_batch: 96}
layout: {tp: 8, dp: 4}
until: {time: 30min}
events: [{at: 15min, resize: 3}, {at: 16min, fail: [2], repair: 2min}]
policies: [{name: p, redundancy: peers, stops: group, checkpoint: {tiers: [{in: disk, every: 2min}]}}]
)",
                                                {}));
  REQUIRE(run.reconfigurations.size() == 3);
  REQUIRE(first_resumption(run).to.stage(0).tp != 8);
  CHECK(!run.reconfigurations[2].result.value().stops_job);
}

TEST_CASE("The healthy shard groups train on when two others lose the same shard at once", "[groups]") {
  // Replicas 0 and 2 both hold the first of the two shards, which only replicas 4 and 6 have besides.
  const job::Outcome run =
      run_of(plain(one_group + Sets{"cluster.nodes=8", "layout={dp: 8, zero: 1, shard_group: 2}",
                                    "training.global_batch=16", "recovery.ladder=respawn",
                                    "recovery.detect=5s", "events=[{at: 2000s, crash: [0, 2]}]"}));
  CHECK_FALSE(first_resumption(run).stops_job);
  CHECK(first_resumption(run).to.lanes() == 4);
  CHECK(run.reconfigurations.back().result.value().to.lanes() == 8);
  CHECK(downtime_of(run) == about(5));
}

TEST_CASE("The replicas that share their shards with a damaged one drop out with it", "[groups]") {
  const job::Outcome run =
      run_of(plain(one_group + Sets{"cluster.nodes=8", "layout={dp: 8, zero: 1, shard_group: 2}",
                                    "training.global_batch=16", "events=[{at: 2000s, crash: 3}]"}));
  CHECK(first_resumption(run).nodes == std::vector{0, 1, 4, 5, 6, 7});
}

TEST_CASE("The replicas that share their experts with a damaged one drop out with it", "[groups]") {
  const job::Outcome run = run_of(plain(
      one_group + Sets{"model=null",
                       "model={layers: 2, hidden: 1024, heads: 8, vocab: 8192, moe: {experts: 8, top_k: 2}}",
                       "cluster.nodes=12", "layout={dp: 12, ep: 4}", "training.global_batch=24",
                       "events=[{at: 2000s, crash: 5}]"}));
  CHECK_FALSE(first_resumption(run).stops_job);
  CHECK(first_resumption(run).nodes == std::vector{0, 1, 2, 3, 8, 9, 10, 11});
}

TEST_CASE("A replica rejoins on the spare that was prepared, though a lower node is free by then",
          "[groups]") {
  const job::Outcome run =
      run_of_replicas(one_group + Sets{"cluster.spares=1", "events=[{at: 2000s, fail: 1, repair: 5min}]"});
  CHECK(run.reconfigurations.back().result.value().added == std::vector{4});
}

TEST_CASE("If the healthy replicas lack part of the state, the whole job stops", "[groups]") {
  const job::Outcome run = run_of_replicas(one_group + Sets{"layout.zero=1"});
  CHECK(first_resumption(run).tier == state::Tier::storage);
  CHECK(downtime_of(run) == about(505));
  CHECK_THROWS_WITH(plain({"policies.p.stops=group"}), ContainsSubstring("redundancy none"));
}

}  // namespace elsim::test
