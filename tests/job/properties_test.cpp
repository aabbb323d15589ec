// Tests invariants of the job simulation, mostly on random scenarios.

#include <cstdlib>
#include <numeric>

#include <fmt/format.h>

#include "support/dice.hpp"
#include "support/random_scenario.hpp"

namespace elsim::test {
namespace {

/// Returns the number of seeds to try. Set ELSIM_TEST_SEEDS for a longer search.
int seeds(int usual) {
  const char* more = std::getenv("ELSIM_TEST_SEEDS");
  return more != nullptr ? std::stoi(more) : usual;
}

}  // namespace

TEST_CASE("The time categories sum to the elapsed time, and only `degraded` is ever negative", "[property]") {
  for (int seed = 0; seed < seeds(300); ++seed) {
    const Sets sets = random_scenario(seed);
    CAPTURE(seed, sets);
    const job::Outcome run = run_of(plain(sets));
    REQUIRE(std::accumulate(run.time.all.begin(), run.time.all.end(), Time{}) == run.elapsed);
    for (std::size_t phase = 0; phase < phase_count; ++phase) {
      CAPTURE(phase);
      if (static_cast<Phase>(phase) != Phase::degraded) REQUIRE(run.time.all[phase] >= Time{});
    }
    Time lost{};
    for (const job::Reconfiguration& change : run.reconfigurations) {
      REQUIRE(change.time[Phase::lost_work] >= Time{});
      lost += change.time[Phase::lost_work];
    }
    REQUIRE(lost <= run.time[Phase::lost_work]);
    const std::int64_t recovered =
        std::accumulate(run.recoveries.begin(), run.recoveries.end(), std::int64_t{0});
    REQUIRE(run.interruptions <= run.failures);
    REQUIRE((recovered == run.interruptions || recovered == run.interruptions - 1));
  }
}

TEST_CASE("Jumping gives the recoveries of simulating every step, and its steps and goodput within 0.1%",
          "[property]") {
  const bool has_experts = GENERATE(false, true);
  for (int seed = 0; seed < seeds(has_experts ? 30 : 80); ++seed) {
    const Sets sets = has_experts ? random_expert_scenario(seed) : random_scenario(seed);
    CAPTURE(seed, sets);
    const scenario::Scenario scenario = plain(sets);
    const job::Outcome jumped = run_of(scenario, Fidelity::jump);
    const job::Outcome exact = run_of(scenario, Fidelity::exact);
    REQUIRE(jumped.recoveries == exact.recoveries);
    REQUIRE(jumped.checkpoints == exact.checkpoints);
    REQUIRE(static_cast<double>(jumped.steps) == Approx(static_cast<double>(exact.steps)).epsilon(1e-3));
    REQUIRE(jumped.goodput() == Approx(exact.goodput()).epsilon(1e-3));
    for (std::size_t phase = 0; phase < phase_count; ++phase) {
      REQUIRE(seconds(jumped.time.all[phase]) == Approx(seconds(exact.time.all[phase])).margin(0.01));
    }
  }
}

TEST_CASE("Jumping over cycles of snapshots and checkpoints matches simulating every step", "[property]") {
  const std::string every = GENERATE("1 step", "3 steps", "7 steps", "auto");
  const std::string checkpoint =
      GENERATE("{every: 5min, mode: async}", "{every: 40 steps, mode: blocking}", "never");
  const scenario::Scenario scenario = plain(
      {"policies.p.redundancy={kind: vanilla, payload: state, send_every: " + every + "}",
       "policies.p.checkpoint=" + checkpoint, "cluster.inter_node.bandwidth=0.4GB/s", "until={time: 1d}",
       "events=[{at: 9h, fail: [1], repair: 1min}, {at: 20h, fail: [1, 2], repair: 1min}]"});
  const job::Outcome jumped = run_of(scenario, Fidelity::jump);
  const job::Outcome exact = run_of(scenario, Fidelity::exact);
  CHECK(jumped.steps == exact.steps);
  CHECK(jumped.checkpoints == exact.checkpoints);
  for (std::size_t i = 0; i < 2; ++i) {
    CHECK(jumped.reconfigurations.at(i).result->version == exact.reconfigurations.at(i).result->version);
  }
}

TEST_CASE("No recovery uses a version that could not have arrived yet", "[property]") {
  int rollbacks = 0;
  for (int seed = 0; seed < seeds(60); ++seed) {
    Dice dice(seed);
    const double network = dice.among({0.2, 0.5, 2.0});
    const double storage = dice.among({0.3, 1.0});
    const Sets sets{
        fmt::format("seed={}", seed),
        "cluster.spares=2",
        "until={time: 6h}",
        "failures={node_mtbf: 1h, repair: 5min}",
        fmt::format("cluster.inter_node.bandwidth={}GB/s", network),
        fmt::format("cluster.storage.write={}GB/s", storage),
        fmt::format("policies.p.redundancy={{kind: vanilla, payload: state, send_every: {} steps}}",
                    dice.between(1, 20)),
        fmt::format("policies.p.checkpoint={{every: 3min, mode: {}}}", dice.among({"async", "blocking"}))};
    CAPTURE(sets);
    // Steps of 15 s bound how soon a version can exist, and the links bound how soon it can arrive.
    Time resumed{};
    state::Version resumed_version = 0;
    for (const job::Reconfiguration& change : run_of(plain(sets)).reconfigurations) {
      if (!change.result) break;
      const auto& result = *change.result;
      REQUIRE(result.version <= change.stopped_at);
      if (result.version > resumed_version) {
        const double made = seconds(resumed) + 15.0 * static_cast<double>(result.version - resumed_version);
        const double journey = result.source == state::Source::replica ? 14 / network : 56 / storage;
        REQUIRE(made + journey <= seconds(change.at) + 1e-6);
        ++rollbacks;
      }
      resumed = result.at;
      resumed_version = result.version;
    }
  }
  CHECK(rollbacks > 10 * seeds(60));
}

TEST_CASE("Replan grows only into a faster layout, or into the one that it began in", "[property]") {
  int growths = 0;
  for (int seed = 0; seed < seeds(100); ++seed) {
    const Sets sets = random_scenario(seed) + Sets{"policies.p.on_failure=replan", "events=null",
                                                   "recovery={detect: 0s, regroup: 0s, restart: 0s}"};
    CAPTURE(seed, sets);
    const scenario::Scenario scenario = plain(sets);
    planner::StepCache step_cache(scenario.job, Fidelity::jump);
    recovery::PlanCache plans(step_cache, scenario.policies.front());
    const job::Outcome run = run_of(scenario);
    for (const job::Reconfiguration& change : run.reconfigurations) {
      if (change.cause != policy::Cause::grow || !change.result) continue;
      const auto within = [&](const job::Incident& incident) {
        return incident.at > change.at && incident.at <= change.result->at;
      };
      const Layout& to = change.result->to;
      if (to == scenario.job.layout || std::ranges::any_of(run.incidents, within)) continue;
      REQUIRE(plans.layouts().step_time(to) < plans.layouts().step_time(change.from));
      ++growths;
    }
  }
  CHECK(growths > seeds(100) / 4);
}

TEST_CASE("The same seed gives byte-identical results, and another seed does not", "[property]") {
  for (int seed = 0; seed < seeds(40); ++seed) {
    const auto bytes = [](const Sets& sets) { return run_study(plain(sets), Fidelity::jump).text(); };
    const Sets sets = random_scenario(seed) + Sets{"failures.node_mtbf=30min", "until={time: 2h}", "runs=2"};
    CAPTURE(sets);
    const auto first = bytes(sets);
    REQUIRE(bytes(sets + Sets{"seed=1000000"}) != first);
    REQUIRE(bytes(sets) == first);
  }
}

TEST_CASE("All policies meet the same failures, and none depends on those run before it", "[property]") {
  const Sets sets{"failures={node_mtbf: 2h, repair: 10min}", "until={time: 12h}", "runs=3"};
  const Study all = run_study(plain(sets + Sets{"policies=[checkpoint, vanilla, double]"}), Fidelity::jump);
  const Study alone = run_study(plain(sets + Sets{"policies=[double]"}), Fidelity::jump);
  for (std::size_t run = 0; run < 3; ++run) {
    CHECK(all.policies[0].runs[run].failures == all.policies[2].runs[run].failures);
    CHECK(all.policies[2].runs[run].time.all == alone.policies[0].runs[run].time.all);
  }
}

TEST_CASE("Simulating identical replicas once does not change the step time", "[property]") {
  for (int seed = 0; seed < seeds(120); ++seed) {
    Dice dice(seed);
    const int dp = dice.among({2, 3, 4, 6});
    const Sets sets{
        fmt::format("cluster.gpus_per_node={}", dice.among({2, 3, 4, 8})),
        fmt::format("cluster.inter_node={{bandwidth: 50Gbps, nics: {}}}", dice.between(1, 3)),
        fmt::format("cluster.racks={{nodes: {}, oversubscription: {}, nvlink: {}}}", dice.between(1, 3),
                    dice.among({1, 4}), dice.one_in(4)),
        fmt::format("training.global_batch={}", dp * dice.between(1, 4)),
        fmt::format("layout={{tp: {}, pp: {}, dp: {}, cp: {}}}", dice.between(1, 2), dice.between(1, 3), dp,
                    dice.between(1, 2)),
        fmt::format("layout.ep={}", dp % 2 == 0 ? dice.between(1, 2) : 1),
        fmt::format("layout.zero={}", dice.between(0, 3)),
        fmt::format("layout.chunks={}", dice.between(1, 2)),
        fmt::format("layout.order={}", dice.among({"[tp, dp, pp]", "[tp, pp, dp]", "[dp, tp, pp]"})),
        fmt::format("policies=[{}]",
                    dice.among({"checkpoint", "vanilla", "double",
                                "{like: double, redundancy: {payload: state, send_every: 1 step}}"}))};
    CAPTURE(sets);
    const scenario::Scenario scenario = scenario_from(
        "{model: {like: mixtral-8x7b, layers: 6, tied_embeddings: true}, cluster: {nodes: 40}}", sets);
    REQUIRE(step_of(scenario, Fidelity::jump).profile.time.value ==
            Approx(step_of(scenario, Fidelity::exact).profile.time.value).epsilon(1e-6));
  }
}

}  // namespace elsim::test
