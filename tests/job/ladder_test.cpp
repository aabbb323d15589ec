// Tests the restart ladder, standby spares and software stacks.

#include <cmath>

#include <fmt/format.h>

#include "job/support.hpp"

namespace elsim::test {

TEST_CASE("A job without redundancy can regroup, and then read its state from storage", "[ladder]") {
  const job::Outcome run = run_of_replicas({"events=[{at: 2000s, crash: 1}]", "recovery.ladder=[regroup]"});
  CHECK(downtime_of(run) == about(35));
  CHECK(seconds(run.time[Phase::regroup]) == about(30));
  CHECK(first_resumption(run).tier == state::Tier::storage);
  CHECK(first_resumption(run).rung == policy::Rung::regroup);
  CHECK(seconds(run.reconfigurations.at(0).time[Phase::lost_work]) == about(200));
}

TEST_CASE("A respawn ends the peers' processes, so their GPU memory cannot be read", "[ladder]") {
  const Sets sets{"events=[{at: 2000s, crash: 1}]", "policies.p.redundancy=peers"};
  const job::Outcome run = run_of_replicas(sets + Sets{"recovery.ladder=[respawn]"});
  CHECK(downtime_of(run) == about(95));
  CHECK(seconds(run.time[Phase::restart]) == about(90));
  CHECK(first_resumption(run).tier == state::Tier::storage);
  CHECK(first_resumption(run_of_replicas(sets + Sets{"recovery.ladder=[regroup]"})).tier == state::Tier::gpu);
}

TEST_CASE("A rung that does not work costs its time, and fails at the same faults for every policy",
          "[ladder]") {
  const Sets sets{"failures={software: {node_mtbf: 8h}}", "until={time: 400d}",
                  "recovery.ladder=[{regroup: 75%}, respawn]"};
  const job::Outcome run = run_of_replicas(sets);
  // The mean of 4,800 draws has a standard deviation of 0.56 s. One crash in 120 hits a recovery, and joins
  // it.
  CHECK(downtime_of(run) / static_cast<double>(run.interruptions) == Approx(5 + 30 + 0.25 * 90).margin(2));

  const job::Outcome other = run_of_replicas(sets + Sets{"policies.p.redundancy=peers"});
  REQUIRE(other.reconfigurations.size() == run.reconfigurations.size());
  for (std::size_t stop = 0; stop + 1 < run.reconfigurations.size(); ++stop)
    REQUIRE(other.reconfigurations[stop].result->rung == run.reconfigurations[stop].result->rung);
}

TEST_CASE("A spare gets ready beside the rung, and the job waits for the longer of the two", "[ladder]") {
  const auto [standby, down] =
      GENERATE(table<std::string, double>({{"hot", 35}, {"warm", 95}, {"cold", 505}}));
  const Sets sets{"cluster.spares=1", "recovery.ladder=[regroup]", "recovery.standby=" + standby};
  CHECK(downtime_of(run_of_replicas(sets + Sets{"events=[{at: 2000s, fail: 1}]"})) == about(down));
  CHECK(downtime_of(run_of_replicas(sets + Sets{"events=[{at: 2000s, crash: 1}]"})) == about(35));
}

TEST_CASE("Copies in host memory outlast a respawn, and not a restart", "[ladder]") {
  const std::string kind = GENERATE("vanilla", "double");
  const std::string payload = GENERATE("gradients", "state");
  const std::string stack = GENERATE("none", "plain", "tuned");
  const auto [rung, tier] = GENERATE(table<std::string, state::Tier>(
      {{"regroup", state::Tier::host}, {"respawn", state::Tier::host}, {"restart", state::Tier::storage}}));
  CAPTURE(kind, payload, stack, rung);
  const job::Outcome run =
      run_of_replicas({"layout={pp: 4}", "events=[{at: 2000s, crash: 1}]", "recovery.stack=" + stack,
                       "recovery.ladder=" + rung,
                       fmt::format("policies.p.redundancy={{kind: {}, payload: {}}}", kind, payload)});
  CHECK(first_resumption(run).tier == tier);
}

TEST_CASE("A stack gives each rung the sum of its parts, unless the rung's time is stated", "[ladder]") {
  const Sets sets{"events=[{at: 2000s, crash: 1}]",
                  "recovery={detect: 0s, stack: {like: tuned, scheduler: {fixed: 100s}, "
                  "process_start: {fixed: 0s, per_doubling: 4s}, communicators: {fixed: 10s, per_gpu: 0.5s}, "
                  "warm_up: {fixed: 20s}, load: {fixed: 7s, per_doubling: 0s, rate: 1PB/s}}}"};
  const auto down = [&](const Sets& more) { return downtime_of(run_of_replicas(sets + more)); };
  CHECK(down({"recovery.ladder=regroup"}) == about(10 + 4 * 0.5 + 7));
  CHECK(down({"recovery.ladder=respawn"}) == about(12 + 2 * 4 + 20 + 7));
  CHECK(down({"recovery.ladder=restart"}) == about(40 + 100 + 7));
  CHECK(down({"recovery.ladder=restart", "recovery.restart=1min"}) == about(60 + 7));
}

TEST_CASE("A stack's top rates limit a snapshot, a save, a load and a move", "[ladder]") {
  // Each of four stages has 14 GB of state.
  const Sets sets{
      "recovery.stack={like: plain, snapshot: {fixed: 1s, rate: 7GB/s}, "
      "save: {fixed: 2s, per_doubling: 0s, rate: 0.1GB/s}, "
      "load: {fixed: 3s, per_doubling: 0s, rate: 0.2GB/s}, move: {fixed: 4s, rate: 0.5GB/s}}",
      "policies.p.checkpoint.every=20 steps", "until={steps: 39}", "cluster.spares=1"};
  const auto time_in = [&](Phase phase, const Sets& more) {
    return seconds(run_of(plain(sets + more)).time[phase]);
  };
  CHECK(time_in(Phase::checkpoint, {}) == about(1 + 14.0 / 7));
  CHECK(time_in(Phase::checkpoint, {"policies.p.checkpoint.mode=blocking"}) == about(2 + 14 / 0.1));
  CHECK(time_in(Phase::load, {"events=[{at: 500s, fail: 1}]"}) == about(3 + 14 / 0.2));
  CHECK(time_in(Phase::transfer, {"events=[{at: 500s, fail: 1}]", "policies.p.redundancy=vanilla"}) ==
        about(4 + 14 / 0.5));
}

TEST_CASE("A ladder that cannot be climbed is refused with the reason", "[ladder]") {
  const auto [ladder, reason] = GENERATE(
      table<std::string, std::string>({{"[{regroup: 80%}]", "the last rung must always work"},
                                       {"[respawn, regroup]", "in that order"},
                                       {"[reboot]", "reboot"},
                                       {"[{regroup: 180%}, restart]", "180%"},
                                       {"[{regroup: 50%, respawn: 50%}, restart]", "expected one rung"}}));
  CHECK_THROWS_WITH(plain({"recovery.ladder=" + ladder}), ContainsSubstring(reason));
}

TEST_CASE("A cold spare gets ready for a planned change while the job trains", "[ladder]") {
  const job::Outcome run =
      run_of_replicas({"cluster.spares=1", "recovery.standby=cold", "policies.p.redundancy=peers",
                       "events=[{at: 1001s, preempt: 1, notice: 20min}]"});
  CHECK(seconds(run.reconfigurations.at(0).at) == about(1510));
  CHECK(downtime_of(run) == about(30));
}

TEST_CASE("A crash does not make a spare start its preparation again", "[ladder]") {
  CHECK(downtime_of(run_of_replicas({"cluster.spares=1",
                                     "recovery={detect: 5s, ladder: regroup, restart: 500s, standby: cold}",
                                     "events=[{at: 2000s, fail: 1}, {at: 2100s, crash: 2}]"})) == about(505));
}

TEST_CASE("`none` takes away what a preset has set", "[ladder]") {
  CHECK(
      plain({"policies=[{like: nvrx, recovery: {ladder: none}}]"}).policies.front().recovery.ladder.empty());
  CHECK(plain({"failures={like: llama-3, corruptions: none}"}).job.faults.size() == 3);
}

}  // namespace elsim::test
