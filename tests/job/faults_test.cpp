// Tests how a job responds to slow nodes, crashes, preemptions and rack failures, and how it picks a new
// layout.

#include <set>

#include <fmt/format.h>

#include "support/dice.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {

TEST_CASE("One of 8 replicas at half speed doubles the step time while the slow spell lasts", "[faults]") {
  const job::Outcome run = run_of(
      plain({"model.per_layer.params=1", "cluster.nodes=8", "layout={dp: 8}", "training.global_batch=8",
             "until={steps: 100}", "events=[{at: 115s, slow: [5], speed: 0.5, for: 240s}]"}));
  CHECK(seconds(run.elapsed) == Approx(90 * 12 + 10 * 24).margin(1e-3));
  CHECK(seconds(run.time[Phase::degraded]) == Approx(10 * 12).margin(1e-3));
  CHECK(run.interruptions == 0);
}

TEST_CASE("A slow link slows the ring that crosses it, and a slow spare slows nothing", "[faults]") {
  const Sets sets{"layout={dp: 4}", "training.global_batch=4", "cluster.spares=1", "until={steps: 1}"};
  const double all_reduce = 2 * 0.75 * 8e9 / 50e9;
  CHECK(seconds(run_of(plain(sets + Sets{"events=[{at: 0s, slow_links: [2], speed: 0.1}]"})).elapsed) ==
        exactly(12 + 10 * all_reduce));
  CHECK(seconds(run_of(plain(sets + Sets{"events=[{at: 0s, slow: [4], speed: 0.1}]"})).elapsed) ==
        exactly(12 + all_reduce));
}

TEST_CASE("Host memory survives a software fault, and GPU memory does not", "[faults]") {
  const auto [redundancy, source, bytes] =
      GENERATE(table<std::string, state::Source, double>({{"vanilla", state::Source::replica, 56e9},
                                                          {"group", state::Source::replica, 0},
                                                          {"compute", state::Source::scratch, 0},
                                                          {"peers", state::Source::scratch, 0}}));
  const job::Outcome run =
      run_of(plain({"policies.p.redundancy=" + redundancy, "events=[{at: 100s, crash: [0, 1, 2, 3]}]"}));
  CHECK(recoveries(run, source) == 1);
  CHECK(run.transfer_bytes.value == exactly(bytes));
  CHECK(run.time[Phase::waiting] == Time{});
}

TEST_CASE("With notice, a job moves off the node at the step's end and loses nothing", "[faults]") {
  const Sets sets{"policies.p.redundancy=peers", "cluster.spares=1", "until={steps: 20}"};
  const job::Outcome run = run_of(plain(sets + Sets{"events=[{at: 100s, preempt: [2], notice: 2min}]"}));
  CHECK(run.interruptions == 0);
  CHECK(run.reconfigurations.at(0).cause == policy::Cause::notice);
  CHECK(run.reconfigurations.at(0).result->nodes == std::vector{0, 1, 4, 3});
  CHECK(seconds(run.elapsed) == exactly(20 * 15 + 14.0 / 50));
  // If the notice runs out before the step ends, the preemption is an ordinary failure.
  CHECK(recoveries(run_of(plain(sets + Sets{"events=[{at: 100s, preempt: [2], notice: 2s}]"})),
                   state::Source::scratch) == 1);
}

TEST_CASE("On a notice Varuna saves and restarts without the node, while checkpoint loses work", "[faults]") {
  const Sets sets{"events=[{at: 1000s, preempt: [2], notice: 2min}]"};
  const job::Outcome varuna = run_of(plain(sets + Sets{"policies=[varuna]"}));
  CHECK(varuna.reconfigurations.at(0).result->version == 67);
  CHECK(seconds(varuna.reconfigurations.at(0).time[Phase::checkpoint]) == exactly(56));
  CHECK(varuna.interruptions == 0);
  CHECK(recoveries(run_of(plain(sets + Sets{"policies=[checkpoint]"})), state::Source::scratch) == 1);
}

TEST_CASE("A job that needs the node saves on the notice, and trains until the preemption", "[faults]") {
  const job::Outcome run = run_of(plain({"policies.p.checkpoint.on_notice=true",
                                         "events=[{at: 1000s, preempt: [2], notice: 2min, repair: 1min}]"}));
  const job::Reconfiguration& change = run.reconfigurations.at(0);
  CHECK(seconds(change.at) == 1120);
  CHECK(change.result->source == state::Source::checkpoint);
  CHECK(change.result->version == 67);
}

TEST_CASE("A notice during a recovery triggers a checkpoint once training resumes", "[faults]") {
  const job::Outcome run = run_of(
      plain({"policies.p.redundancy=vanilla", "policies.p.checkpoint.on_notice=true", "recovery.regroup=30s",
             "events=[{at: 500s, crash: [0]}, {at: 510s, preempt: [2, 3], notice: 2min, repair: 1min}]"}));
  CHECK(run.reconfigurations.at(1).result->source == state::Source::checkpoint);
  CHECK(run.reconfigurations.at(1).result->version == run.reconfigurations.at(0).result->version);
}

TEST_CASE("The checkpoint for a notice waits for a write in progress, and never repeats one", "[faults]") {
  // Steps take 15 s. Version 20 is written from 300 s to 400 s, and then version 27 from 405 s to 505 s.
  const Sets sets{"policies.p.checkpoint={every: 20 steps, write_time: 100s, on_notice: true}",
                  "events=[{at: 380s, preempt: [2], notice: 1min, repair: 1min}]"};
  CHECK(run_of(plain(sets)).reconfigurations.at(0).result->version == 20);
  CHECK(run_of(plain(sets + Sets{"events.0.notice=130s"})).reconfigurations.at(0).result->version == 27);
  // A job that was blocked during that write has nothing newer to save.
  const job::Outcome blocked =
      run_of(plain(sets + Sets{"policies.p.checkpoint.mode=blocking", "until={time: 440s}"}));
  CHECK(seconds(blocked.time[Phase::checkpoint]) == exactly(100));
}

TEST_CASE("A job gives up nodes at a resize even if it must keep some that are under notice", "[faults]") {
  const job::Outcome run =
      run_of(plain({"policies.p.redundancy=peers",
                    "events=[{at: 10s, preempt: [0, 1, 2], notice: 2h}, {at: 100s, resize: 3}]"}));
  REQUIRE(run.reconfigurations.size() == 1);
  CHECK(seconds(run.reconfigurations[0].at) == exactly(7 * 15));
  CHECK(run.reconfigurations[0].cause == policy::Cause::resize);
  CHECK(run.reconfigurations[0].result->nodes.size() <= 3);
}

TEST_CASE("With grow: never, a resize that found too few nodes is not completed at a later failure",
          "[faults]") {
  const job::Outcome run =
      run_of(plain({"policies.p.redundancy=vanilla", "policies.p.grow=never",
                    "events=[{at: 100s, resize: 2}, {at: 200s, fail: [3], repair: 200s}, "
                    "{at: 300s, resize: 4}, {at: 800s, crash: [0]}]"}));
  CHECK(run.reconfigurations.back().cause == policy::Cause::failure);
  CHECK(run.reconfigurations.back().result->nodes.size() == 2);
}

TEST_CASE("A run without a time limit stalls if bursts keep all nodes down", "[faults]") {
  const job::Outcome run =
      run_of(plain({"until={steps: 10}", "failures={bursts: {node_mtbf: 1ms, size: 2}}"}));
  CHECK_THAT(run.stalled.value(), ContainsSubstring("no further"));
}

TEST_CASE("Groups across racks give each node a holder in another rack, if no rack has a majority",
          "[faults]") {
  for (int seed = 0; seed < 1000; ++seed) {
    Dice dice(seed);
    const int nodes = dice.between(2, 20);
    const int size = dice.between(2, 5);
    const int last_rack = dice.between(1, 3);
    std::vector<int> racks(nodes);
    for (int& rack : racks) rack = dice.between(0, last_rack);
    if (std::ranges::any_of(racks, [&](int rack) { return 2 * std::ranges::count(racks, rack) > nodes; }))
      continue;
    CAPTURE(racks, size);
    const scenario::Scenario scenario =
        plain({fmt::format("cluster.nodes={}", nodes), "layout={pp: 1}", "training.global_batch=20",
               fmt::format("policies.p.redundancy={{kind: group, size: {}, across: rack}}", size)});
    const Placement placement(scenario.job.workload, scenario.job.layout.value(),
                              in_order_of_appearance(racks));
    std::set<int> safe;
    const ReplicationPlan replication = scenario.policies.front().replicate(placement);
    for (const Copy& copy : replication.copies) {
      if (racks[copy.holders.front().node] != racks[copy.worker]) safe.insert(copy.worker);
    }
    REQUIRE(std::ssize(safe) == nodes);
  }
}

TEST_CASE("Copies across racks survive a rack, and copies across nodes do not", "[faults]") {
  const std::string kind = GENERATE("vanilla", "group");
  const Sets sets{"cluster.racks={nodes: 2}", "policies.p.redundancy.kind=" + kind,
                  "events=[{at: 100s, fail_rack: 1, repair: 1min}]"};
  CHECK(recoveries(run_of(plain(sets)), state::Source::scratch) == 1);
  CHECK(recoveries(run_of(plain(sets + Sets{"policies.p.redundancy.across=rack"})), state::Source::replica) ==
        1);
}

TEST_CASE("Unless racks are repacked, a spare's traffic crosses the uplinks", "[faults]") {
  // Two replicas are in one rack and a spare is in the next. Each uplink carries 2 x 50 / 10 GB/s.
  const Sets sets{"cluster.nodes=2",
                  "cluster.spares=1",
                  "layout={dp: 2}",
                  "cluster.racks={nodes: 2, oversubscription: 10}",
                  "policies.p.redundancy=peers",
                  "until={steps: 100}",
                  "events=[{at: 0s, fail: [1]}]"};
  CHECK(seconds(run_of(plain(sets)).time[Phase::degraded]) == 0);
  CHECK(seconds(run_of(plain(sets + Sets{"cluster.racks.repack=false"})).time[Phase::degraded]) ==
        exactly(100 * (8.0 / 10 - 8.0 / 50)));
  // Once the node is repaired, the job moves back to it from the spare. Also, a spare in the lost node's rack
  // is preferred to one with a lower number.
  const Sets scattered =
      sets + Sets{"cluster.racks.repack=false", "events=[{at: 0s, fail: [1], repair: 1min}]"};
  CHECK(run_of(plain(scattered)).reconfigurations.at(1).result->nodes == std::vector{0, 1});
  CHECK(run_of(plain(scattered + Sets{"cluster.spares=2", "layout.placement=[0, 2]", "events.0.fail=[2]"}))
            .reconfigurations.at(0)
            .result->nodes == std::vector{0, 3});
  CHECK(step_of(plain(sets + Sets{"layout.placement=[0, 2]"})).profile.time.value == exactly(12 + 8.0 / 10));
}

TEST_CASE("A job grows back when that pays over the rest of the run, and not otherwise", "[faults]") {
  // Steps take 36 s on four nodes and 48 s on three, so a stop of 1,000 s pays for itself in 4,000 s.
  const Sets sets{"model.per_layer.params=1",
                  "layout={dp: 4}",
                  "training.global_batch=12",
                  "recovery.regroup=1000s",
                  "policies.p={name: p, redundancy: peers, on_failure: shrink, grow: when_it_pays}",
                  "events=[{at: 10s, fail: [3], repair: 1990s}]"};
  CHECK(run_of(plain(sets + Sets{"until={time: 5900s}"})).resizes == 0);
  CHECK(run_of(plain(sets + Sets{"until={time: 6100s}"})).resizes == 1);
  CHECK(run_of(plain(sets + Sets{"until={time: 5900s}", "policies.p.grow=always"})).resizes == 1);
}

TEST_CASE("Replan takes a slower layout that moves nothing when the next change is near", "[faults]") {
  // Five replicas of two stages lose one node. Three stages would use all nine nodes, but layers would have
  // to move over a slow network.
  const Sets sets{"model.layers=6",
                  "cluster.nodes=10",
                  "layout={pp: 2, dp: 5}",
                  "training.global_batch=600",
                  "cluster.gpu.memory=50GB",
                  "cluster.inter_node.bandwidth=0.05GB/s",
                  "policies.p={name: p, redundancy: peers, on_failure: replan}",
                  "events=[{at: 1s, fail: [9]}]",
                  "until={time: 30d}"};
  const auto first_change = [&](const Sets& more) {
    return run_of(plain(sets + more)).reconfigurations.at(0).result.value();
  };
  const job::Reconfiguration::Result calm = first_change({});
  CHECK(calm.to.gpus() == 9);
  CHECK(calm.bytes.value > 0);
  const job::Reconfiguration::Result hurried = first_change({"failures={node_mtbf: 100d, repair: 10min}"});
  CHECK(to_text(hurried.to) == "tp 1 x pp 2 x dp 4");
  CHECK(hurried.bytes.value == 0);
}

TEST_CASE("Replan counts the steps that must be repeated as part of the remaining work", "[faults]") {
  // The failure rolls the job back from step 98 to step 50, and each additional replica is slow to load.
  const Sets sets{"model.layers=6",
                  "cluster.nodes=6",
                  "layout={pp: 3, dp: 2}",
                  "training.global_batch=24",
                  "cluster.storage.read=0.2GB/s",
                  "policies.p.on_failure=replan",
                  "policies.p.checkpoint={every: 50 steps, mode: blocking, write_time: 0s}",
                  "events=[{at: 8300s, fail: [1]}]"};
  const job::Outcome run = run_of(plain(sets + Sets{"until={steps: 110}"}));
  CHECK(run.elapsed < run_of(plain(sets + Sets{"until={steps: 130}"})).elapsed);
  // A job that is given the same end as a time completes no more steps.
  CHECK(run_of(plain(sets + Sets{fmt::format("until={{time: {}s}}", seconds(run.elapsed) + 1)})).steps ==
        110);
}

TEST_CASE("Unequal pipelines run their own batches, and then sum their gradients", "[faults]") {
  const Sets sets{"cluster.nodes=3", "training.global_batch=3",
                  "layout={pipelines: [{batch: 2, stages: [{layers: 2}, {layers: 2}]}, {batch: 1, stages: "
                  "[{layers: 4}]}]}"};
  // The longer pipeline takes (2 + 2 - 1) x 6 s. Its first stage finishes last, and exchanges 4 GB with the
  // other pipeline.
  CHECK(step_of(plain(sets)).profile.time.value == exactly(18 + 4.0 / 50));
  CHECK_THROWS_WITH(plain(sets + Sets{"training.global_batch=4"}), ContainsSubstring("add up to 3"));
}

}  // namespace elsim::test
