// Tests hangs, link flaps, silent corruption, lemon nodes, maintenance and the published mixes of faults.

#include <cmath>

#include "job/support.hpp"

namespace elsim::test {

TEST_CASE("A hang is noticed after its timeout, and no node is replaced", "[classes]") {
  const job::Outcome run =
      run_of_replicas({"events=[{at: 2000s, hang: 1}]", "recovery.hang_timeout=4min", "cluster.spares=1"});
  CHECK(seconds(run.time[Phase::detect]) == about(240));
  CHECK(first_resumption(run).added.empty());
  CHECK(run.reconfigurations.at(0).fault == faults::FaultClass::hang);
}

TEST_CASE("A failure during an unnoticed hang is noticed in its own time", "[classes]") {
  const job::Outcome run =
      run_of_replicas({"events=[{at: 2000s, hang: 1}, {at: 2100s, fail: 2}]", "cluster.spares=1"});
  CHECK(seconds(run.time[Phase::detect]) == about(105));
  CHECK(run.interruptions == 1);
}

TEST_CASE("A short flap stalls the job for its length, and a long one is a failure", "[classes]") {
  const job::Outcome brief =
      run_of_replicas({"events=[{at: 2003s, flap: 1, for: 10s}]", "until={steps: 300}"});
  CHECK(seconds(brief.elapsed) == about(3010));
  CHECK(seconds(brief.time[Phase::degraded]) == about(10));
  CHECK(brief.interruptions == 0);

  const job::Outcome lasting = run_of_replicas({"events=[{at: 2000s, flap: 1, for: 2min}]"});
  CHECK(lasting.interruptions == 1);
  CHECK(seconds(lasting.time[Phase::detect]) == about(30));
  CHECK(seconds(lasting.time[Phase::waiting]) == about(90));
  CHECK(lasting.reconfigurations.at(0).fault == faults::FaultClass::flap);
}

TEST_CASE("A corruption sends the job back to the last clean version that is kept", "[classes]") {
  const std::string protection =
      GENERATE("redundancy=none", "redundancy=peers", "redundancy=vanilla", "redundancy=double",
               "redundancy=group", "checkpoint.tiers={in: host, every: 1 step, copies: 1}");
  CAPTURE(protection);
  const Sets sets{"events=[{at: 2000s, corrupt: 1, unnoticed: 1500s}]", "cluster.spares=1",
                  "until={time: 2h}", "policies.p." + protection};
  const job::Outcome run = run_of_replicas(sets);
  CHECK(seconds(run.reconfigurations.at(0).at) == about(3500));
  CHECK(first_resumption(run).version == 180);
  CHECK(first_resumption(run).tier == state::Tier::storage);
  CHECK(first_resumption(run).added == std::vector{4});
  CHECK(seconds(run.reconfigurations.at(0).time[Phase::lost_work]) == about(1700));
  // The checkpoints of 2,400 s and 3,000 s are wrong.
  CHECK(first_resumption(run_of_replicas(sets + Sets{"policies.p.checkpoint.keep=2"})).source ==
        state::Source::scratch);
  CHECK(first_resumption(run_of_replicas(sets + Sets{"policies.p.checkpoint.keep=3"})).version == 180);
}

TEST_CASE("A corrupt spare harms nothing, and steps that are wrong at the end do not count", "[classes]") {
  const Sets sets{"cluster.spares=1", "events=[{at: 2000s, corrupt: 4, unnoticed: 1h}]",
                  "until={time: 3605s}"};
  CHECK(run_of_replicas(sets).steps == 360);
  CHECK(run_of_replicas(sets + Sets{"events.0.corrupt=1"}).steps == 180);
}

TEST_CASE("For maintenance a job saves, waits, restarts and loads, and loses no work", "[classes]") {
  const std::string redundancy = GENERATE("none", "double");
  const job::Outcome run = run_of_replicas(
      {"events=[{at: 2003s, maintain: 30min}]", "until={steps: 300}", "policies.p.redundancy=" + redundancy});
  CHECK(seconds(run.elapsed) == about(3000 + 1800 + 500));
  CHECK(run.time[Phase::lost_work] == Time{});
  CHECK(run.interruptions == 0);
  CHECK(run.reconfigurations.at(0).cause == policy::Cause::maintenance);
  CHECK(first_resumption(run).version == 201);
  CHECK(first_resumption(run).tier == state::Tier::storage);

  const job::Outcome weekly =
      run_of_replicas({"failures={maintenance: {every: 7d, for: 30min}}", "until={time: 30d}"});
  CHECK(weekly.reconfigurations.size() == 4);
}

TEST_CASE("Lemons fail as many times as often as their factor says", "[classes]") {
  const job::Outcome run = run_of_replicas(
      {"cluster.spares=96", "failures={node_mtbf: 100d, repair: 1s, lemons: {share: 5%, factor: 20}}",
       "until={time: 2000d}"});
  std::vector<int> failures(100);
  for (const job::Incident& incident : run.incidents) {
    for (const int node : incident.changes.failed) ++failures[node];
  }
  // An ordinary node fails 20 times on average, and a lemon 400 times.
  CHECK(std::ranges::count_if(failures, [](int count) { return count > 300 && count < 500; }) == 5);
  CHECK(std::ranges::count_if(failures, [](int count) { return count < 45; }) == 95);
}

TEST_CASE("A published mix gives its source's count of faults on its source's cluster", "[classes]") {
  const auto [mix, node_days, count] = GENERATE(table<std::string, double, double>(
      {{"llama-3", 2048 * 54, 419}, {"ft-hsdp", 678 / 2.3 * 1000, 678}, {"byterobust", 1200 * 90, 155}}));
  // Two hundred nodes get twice the source's node-days.
  const job::Outcome run = run_of_replicas({"cluster.spares=196", "failures={like: " + mix + ", repair: 1s}",
                                            "until={time: " + std::to_string(node_days / 100) + "d}"});
  CHECK(static_cast<double>(run.failures) == Approx(2 * count).margin(3 * std::sqrt(2 * count)));
}

TEST_CASE("A flap does not bring a checkpoint forward", "[classes]") {
  const job::Outcome run =
      run_of_replicas({"policies.p.checkpoint.every=30s", "until={steps: 4}",
                       "events=[{at: 22s, maintain: 5min}, {at: 23s, flap: 1, for: 17s}]"});
  CHECK(seconds(run.reconfigurations.at(0).at) == about(47));
}

TEST_CASE("A job stalls if its maintenances leave it no time to train", "[classes]") {
  const job::Outcome run =
      run_of_replicas({"failures={maintenance: {every: 10min, for: 6min}}", "until={steps: 100}"});
  CHECK_THAT(run.stalled.value(), ContainsSubstring("maintenance"));
}

}  // namespace elsim::test
