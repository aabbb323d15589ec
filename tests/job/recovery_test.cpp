#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

// Each stage holds 14 GB. With vanilla, a step takes 15 s plus 0.04 s for its last send.
const Sets vanilla{"policies.p.redundancy={kind: vanilla}", "cluster.spares=3"};
const Sets twice{"policies.p.redundancy={kind: double}", "cluster.spares=3"};

state::Source source_of(const job::Outcome& run, std::size_t index) {
  return run.reconfigurations.at(index).result.value().source;
}

}  // namespace

TEST_CASE("A node of 112.4 GB is replaced over 400 Gbps in 122.25 s, of which 120 s is detection",
          "[recovery]") {
  const job::Outcome run =
      run_of(plain(vanilla + Sets{"model.per_layer.params=8030261248", "cluster.inter_node.bandwidth=400Gbps",
                                  "recovery.detect=120s", "events=[{at: 100s, fail: [2]}]"}));
  const job::Reconfiguration& change = run.reconfigurations.at(0);
  CHECK(seconds(change.time[Phase::detect]) == 120);
  CHECK(seconds(change.time[Phase::transfer]) == Approx(2.25).margin(0.005));
  CHECK(seconds(change.result->at - change.at) == Approx(122.25).margin(0.005));
  CHECK(change.result->nodes == std::vector{0, 1, 4, 3});
  CHECK(change.result->bytes.value == exactly(14.0 * 8030261248));
  CHECK(recoveries(run, state::Source::replica) == 1);
}

TEST_CASE("With payload gradients, at most the current step is lost", "[recovery]") {
  const job::Outcome run = run_of(plain(vanilla + Sets{"events=[{at: 100s, fail: [2]}]"}));
  CHECK(run.reconfigurations.at(0).result->version == 6);
  CHECK(seconds(run.reconfigurations.at(0).time[Phase::lost_work]) == exactly(100 - 6 * 15.04));
}

TEST_CASE("In an unchanged layout a step resumes from the last micro-batch that was sent", "[recovery]") {
  // Two replicas run 16 micro-batches of 3 s. At 32 s both have done 10, and the last send covered 8.
  const Sets sets = vanilla + Sets{"model.layers=1",
                                   "cluster.nodes=2",
                                   "layout={dp: 2}",
                                   "training.global_batch=32",
                                   "training.bytes_per_param.gradients=0",
                                   "until={steps: 1}",
                                   "events=[{at: 32s, fail: [1]}]"};
  const job::Outcome often = run_of(plain(sets + Sets{"policies.p.redundancy.send_every=4"}));
  CHECK(often.reconfigurations.at(0).result->microbatch == 8);
  CHECK(seconds(often.elapsed) == exactly(32 + 0.28 + 8 * 3 + 0.04));
  CHECK(seconds(often.time[Phase::lost_work]) == exactly(32 - 8 * 3));
  const job::Outcome seldom = run_of(plain(sets + Sets{"policies.p.redundancy.send_every=16"}));
  CHECK(seconds(seldom.time[Phase::lost_work]) == exactly(32));
  // A resize that comes during the recovery waits for the end of that step.
  const job::Outcome resized =
      run_of(plain(sets + Sets{"policies.p.redundancy.send_every=4", "until={steps: 2}",
                               "events=[{at: 32s, fail: [1]}, {at: 32.1s, resize: 1}]"}));
  CHECK(resized.reconfigurations.at(1).at == often.elapsed);
  CHECK(resized.time[Phase::lost_work] == often.time[Phase::lost_work]);
}

TEST_CASE("Waiting for the send buffer does not count as lost work, even if no step follows", "[recovery]") {
  // Sending a snapshot takes 56 s. The first send starts at 15 s, so the second waits from 30 s to 71 s.
  const Sets sets{"policies.p.redundancy={kind: vanilla, payload: state, send_every: 1 steps}",
                  "cluster.inter_node.bandwidth=0.25GB/s"};
  const job::Outcome ended = run_of(plain(sets + Sets{"until={time: 50s}"}));
  CHECK(seconds(ended.time[Phase::redundancy]) == exactly(20));
  const job::Outcome resized =
      run_of(plain(sets + Sets{"until={steps: 3}", "events=[{at: 50s, resize: 2}]"}));
  CHECK(resized.resizes == 1);
  CHECK(resized.time[Phase::lost_work] == Time{});
}

TEST_CASE("A node that is back just as its failure is detected takes its place again", "[recovery]") {
  const job::Outcome run = run_of(plain({"policies.p.on_failure=replan", "recovery.detect=10s",
                                         "events=[{at: 100s, fail: [2], repair: 10s}]"}));
  CHECK(run.resizes == 0);
  CHECK(run.reconfigurations.at(0).result->nodes == std::vector{0, 1, 2, 3});
}

TEST_CASE("With payload state, the job rolls back to the last version that arrived everywhere",
          "[recovery]") {
  // Version 10 is sent from 150 s to 178 s, and version 20 from 300 s to 328 s.
  const auto [at, version] =
      GENERATE(table<std::string, int>({{"177s", 0}, {"179s", 10}, {"327s", 10}, {"329s", 20}}));
  const job::Outcome run = run_of(
      plain(vanilla + Sets{"policies.p.redundancy={kind: vanilla, payload: state, send_every: 10 steps}",
                           "cluster.inter_node.bandwidth=0.5GB/s", "events=[{at: " + at + ", fail: [2]}]"}));
  CHECK(source_of(run, 0) == state::Source::replica);
  CHECK(run.reconfigurations.at(0).result->version == version);
}

TEST_CASE("With payload weights, a recovery resets the optimizer and moves only weights", "[recovery]") {
  const job::Outcome run = run_of(
      plain(vanilla + Sets{"policies.p.redundancy.payload=weights", "events=[{at: 100s, fail: [2]}]"}));
  CHECK(run.optimizer_resets == 1);
  CHECK(run.transfer_bytes.value == 2e9);
}

TEST_CASE("When the holder dies while it is being read, the recovery starts again from the next source",
          "[recovery]") {
  // Node 1 holds the copy of stage 2, and would send it from 110 s to 124 s.
  const Sets sets{"cluster.inter_node.bandwidth=1GB/s", "recovery={detect: 10s, regroup: 0s, restart: 60s}",
                  "policies.p.checkpoint={every: 2 steps, write_time: 1s, read_time: 5s}",
                  "events=[{at: 100s, fail: [2]}, {at: 115s, fail: [1]}]"};
  const job::Outcome once = run_of(plain(vanilla + sets));
  REQUIRE(once.reconfigurations.size() == 1);
  CHECK(source_of(once, 0) == state::Source::checkpoint);
  CHECK(seconds(once.time[Phase::transfer]) == exactly(5));
  CHECK(seconds(once.reconfigurations[0].result->at) == exactly(115 + 10 + 60 + 5));
  CHECK(once.failures == 2);
  CHECK(once.interruptions == 1);
  CHECK(source_of(run_of(plain(twice + sets)), 0) == state::Source::replica);
}

TEST_CASE("A new holder is usable only after the full state has reached it", "[recovery]") {
  // Node 4 takes over stage 2 at 114 s. Its copy of stage 3 (14 GB) takes between 14 s and 60 s to arrive.
  const auto [at, source] = GENERATE(table<std::string, state::Source>(
      {{"127s", state::Source::scratch}, {"180s", state::Source::replica}}));
  const Sets sets = vanilla + Sets{"cluster.inter_node.bandwidth=1GB/s"};
  CHECK(source_of(run_of(plain(sets + Sets{"events=[{at: 100s, fail: [2]}, {at: " + at + ", fail: [3]}]"})),
                  1) == source);
  CHECK(source_of(run_of(plain(sets + Sets{"events=[{at: 100s, fail: [2]}, {at: " + at + ", fail: [0]}]"})),
                  1) == state::Source::replica);
}

TEST_CASE("A repaired node comes back without any state", "[recovery]") {
  const job::Outcome run =
      run_of(plain({"policies.p.redundancy=peers", "events=[{at: 100s, fail: [2], repair: 0s}]"}));
  CHECK(source_of(run, 0) == state::Source::scratch);
}

TEST_CASE("The failure of a spare does not stop the job", "[recovery]") {
  const job::Outcome run = run_of(plain({"cluster.spares=1", "events=[{at: 100s, fail: [4]}]"}));
  CHECK(run.failures == 1);
  CHECK(run.interruptions == 0);
  CHECK(run.steps == 240);
}

TEST_CASE("Overlapping outages are one failure, which ends when the last outage does", "[recovery]") {
  const job::Outcome run =
      run_of(plain({"events=[{at: 100s, fail: [2], repair: 100s}, {at: 150s, fail: [2], repair: 200s}]"}));
  CHECK(run.failures == 1);
  CHECK(seconds(run.time[Phase::waiting]) == 250);
}

TEST_CASE("A job that can never get enough nodes again stalls, and says why", "[recovery]") {
  const Sets dead{"events=[{at: 100s, fail: [2]}]"};
  const job::Outcome timed = run_of(plain(dead));
  CHECK_THAT(timed.stalled.value(), ContainsSubstring("3 of its 4 nodes"));
  CHECK(seconds(timed.time[Phase::waiting]) == 3500);
  CHECK(seconds(run_of(plain(dead + Sets{"until={steps: 100}", "failures={node_mtbf: 1000d}"})).elapsed) ==
        100);
}

TEST_CASE("A job that fails too often to finish is reported as stalled", "[recovery]") {
  const job::Outcome run = run_of(plain({"until={steps: 1000}", "failures={node_mtbf: 10s, repair: 0s}"}));
  CHECK_THAT(run.stalled.value(), ContainsSubstring("no further"));
}

TEST_CASE("What a failure destroys is lost even if the run ends before training resumes", "[recovery]") {
  const Sets sets{"events=[{at: 50min, fail: [2], repair: 1h}]"};
  const job::Outcome bare = run_of(plain(sets));
  CHECK(bare.steps == 0);
  CHECK(seconds(bare.time[Phase::lost_work]) == 3000);
  CHECK(run_of(plain(sets + Sets{"policies.p.checkpoint={every: 150 steps, mode: blocking, write_time: 0s}"}))
            .steps == 150);
  CHECK(run_of(plain(sets + Sets{"policies.p.redundancy=vanilla"})).steps == 199);
}

}  // namespace elsim::test
