// Tests the presets that model published systems (see docs/published-systems.md).

#include <fmt/format.h>

#include "analysis/validate/recovery_checks.hpp"
#include "sim/recovery/plan_cache.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

/// A model with so few parameters that dp traffic and moves take almost no time.
const Sets weightless{"model.per_layer.params=1"};

Sets under(const std::string& preset) {
  return {fmt::format("policies=[{{name: p, like: {}, checkpoint: never}}]", preset)};
}

/// Returns the mean time of 100 steps, when these nodes are lost permanently before the first step.
double step_without(const Sets& sets, const std::string& nodes) {
  const job::Outcome run =
      run_of(plain(sets + Sets{"until={steps: 100}", "events=[{at: 0s, fail: " + nodes + "}]"}));
  REQUIRE(run.steps == 100);
  return seconds(run.elapsed) / 100;
}

Approx nearly(double value) { return Approx(value).margin(1e-3); }

}  // namespace

TEST_CASE("Bamboo's extra forward passes hide in bubbles, and cost a third where there are none",
          "[published]") {
  const auto step = [](int batch) {
    return step_of(plain(weightless + under("bamboo") + Sets{fmt::format("training.global_batch={}", batch)}))
        .profile.time.value;
  };
  CHECK(step(1) == nearly(4 * 3 + 1));  // only the last stage has no bubble between its two passes
  CHECK((step(200) - step(100)) / 100 == nearly(1 + 1 + 2));
}

TEST_CASE("Bamboo holds the next stage's whole state on the GPU, and nothing on the host", "[published]") {
  const Memory memory = step_of(plain(under("bamboo"))).memory[1];
  CHECK(memory.redundancy.value == exactly(16e9));
  CHECK(memory.host.value == 0);
}

TEST_CASE("After a takeover no state moves, and one node runs two stages", "[published]") {
  const std::string lost = GENERATE("[2]", "[0]");  // if node 0 is lost, the last stage takes over the first
  const Sets sets = weightless + under("bamboo");
  const double slope = (step_without(sets + Sets{"training.global_batch=200"}, lost) -
                        step_without(sets + Sets{"training.global_batch=100"}, lost)) /
                       100;
  CHECK(slope >= 6 - 1e-3);
  CHECK(slope < 7);
  const job::Outcome run =
      run_of(plain(under("bamboo") + Sets{"events=[{at: 100s, fail: " + lost + ", repair: 100s}]"}));
  REQUIRE(run.reconfigurations.size() == 2);
  CHECK(run.reconfigurations[0].result->source == state::Source::replica);
  CHECK(run.reconfigurations[0].result->bytes.value == 0);
  CHECK(run.reconfigurations[0].result->to.vacant.size() == 1);
  CHECK(run.reconfigurations[1].result->bytes.value == exactly(14e9));
}

TEST_CASE("Bamboo falls back to the checkpoint when two neighbours are lost", "[published]") {
  const job::Outcome run = run_of(plain({"policies=[{like: bamboo, checkpoint: {every: 1min}}]",
                                         "events=[{at: 10min, fail: [1, 2], repair: 1min}]"}));
  CHECK(recoveries(run, state::Source::checkpoint) == 1);
}

TEST_CASE("Takeover works from vanilla's and double's copies in host memory", "[published]") {
  const Sets sets{"policies.p.on_failure=takeover", "cluster.host.pcie=7GB/s"};
  const job::Outcome single =
      run_of(plain(sets + Sets{"policies.p.redundancy=vanilla", "events=[{at: 100s, fail: [2]}]"}));
  CHECK(single.transfer_bytes.value == 0);
  CHECK(seconds(single.time[Phase::transfer]) == exactly(14.0 / 7));
  const job::Outcome both =
      run_of(plain(sets + Sets{"policies.p.redundancy=double", "events=[{at: 100s, fail: [1, 2]}]"}));
  CHECK(both.reconfigurations.at(0).result->to.stand_ins == std::vector<StandIn>{{1, {0}}, {2, {3}}});
}

TEST_CASE("ReCycle spreads a dead worker's micro-batches over its peers, and moves nothing", "[published]") {
  const Sets sets{"layout={dp: 4}", "training.global_batch=48"};
  CHECK(step_without(sets + weightless + under("recycle"), "[1]") == nearly(16 * 12));
  const job::Outcome run = run_of(plain(sets + under("recycle") + Sets{"events=[{at: 200s, fail: [1]}]"}));
  CHECK(recoveries(run, state::Source::peer) == 1);
  CHECK(run.transfer_bytes.value == 0);
}

TEST_CASE("Rerouted micro-batches fill bubbles, and so cost less than their own time", "[published]") {
  // Four replicas of four stages run three micro-batches each, in 18 s a step. After the failure, each peer
  // of the lost worker runs one more micro-batch of 3 s.
  const double step =
      step_without(weightless + under("recycle") +
                       Sets{"cluster.nodes=16", "layout={pp: 4, dp: 4}", "training.global_batch=12"},
                   "[5]");
  CHECK(step >= 1 + 4 * 3 - 1e-3);
  CHECK(step < 18 + 3);
}

TEST_CASE("If a stage has no live peer, ReCycle loads the checkpoint and runs fewer pipelines",
          "[published]") {
  const job::Outcome run = run_of(plain({"policies=[{like: recycle, checkpoint: {every: 1min}}]",
                                         "layout={pp: 2, dp: 2}", "events=[{at: 10min, fail: [0, 1]}]"}));
  CHECK(recoveries(run, state::Source::checkpoint) == 1);
  CHECK(run.reconfigurations.at(0).result->to.lanes() == 1);
}

TEST_CASE("torchft goes on at the same step time with a smaller batch, and rejoins from a peer",
          "[published]") {
  const Sets sets = under("torchft") + Sets{"layout={dp: 4}", "training.global_batch=4"};
  const job::Outcome short_one =
      run_of(plain(sets + weightless + Sets{"events=[{at: 0s, fail: [3]}]", "until={time: 1201s}"}));
  CHECK(short_one.steps == 100);
  CHECK(short_one.tokens == 100 * 3000);
  CHECK(seconds(short_one.time[Phase::useful]) == nearly(900));
  CHECK(run_of(plain(sets + weightless + Sets{"events=[{at: 0s, fail: [3]}]", "until={tokens: 120000}"}))
            .steps == 40);
  const job::Outcome back = run_of(plain(sets + Sets{"events=[{at: 100s, fail: [1], repair: 100s}]"}));
  CHECK(back.reconfigurations.at(0).result->bytes.value == 0);
  CHECK(back.reconfigurations.at(1).result->bytes.value == exactly(56e9));
}

TEST_CASE("Oobleck rebuilds a damaged pipeline shorter, and shares the batch by speed", "[published]") {
  const job::Outcome run =
      run_of(plain(under("oobleck") + Sets{"model.layers=12", "cluster.nodes=8", "layout={pp: 4, dp: 2}",
                                           "training.global_batch=700", "events=[{at: 1s, fail: [5]}]"}));
  const job::Reconfiguration::Result& result = run.reconfigurations.at(0).result.value();
  REQUIRE(result.to.pipelines.size() == 2);
  CHECK(result.to.pipelines[0].stages.size() == 4);
  CHECK(result.to.pipelines[1].stages.size() == 3);
  CHECK(result.to.pipelines[0].batch == Approx(400).margin(1));
  CHECK(result.source == state::Source::peer);
}

TEST_CASE("Oobleck merges two pipelines into one of three nodes if a pipeline needs at least two",
          "[published]") {
  const job::Outcome run =
      run_of(plain(under("oobleck") +
                   Sets{"layout={pp: 2, dp: 2}", "cluster.gpu.memory=40GB", "events=[{at: 1s, fail: [3]}]"}));
  CHECK(to_text(run.reconfigurations.at(0).result->to) == "tp 1 x pp 3 x dp 1");
}

TEST_CASE("Under ZeRO 1, systems that rely on peers cannot recover from memory, and warn of it",
          "[published]") {
  const std::string preset = GENERATE("oobleck", "recycle", "torchft");
  const Sets sets = under(preset) + Sets{"layout={dp: 4, zero: 1}", "training.global_batch=4",
                                         "events=[{at: 100s, fail: [1]}]"};
  const scenario::Scenario scenario = plain(sets);
  CHECK_THAT(run_study(scenario, Fidelity::jump).policies[0].record.start->warnings.at(0),
             ContainsSubstring("no second copy of the optimizer"));
  const job::Reconfiguration::Result result = run_of(scenario).reconfigurations.at(0).result.value();
  CHECK(result.source == state::Source::scratch);
  CHECK(result.weights_survive);
  CHECK(recoveries(run_of(plain(sets + Sets{"layout.shard_group=2"})), state::Source::peer) == 1);
}

TEST_CASE("Gemini's sends take only the network's idle time, where vanilla's slow the pipeline",
          "[published]") {
  const Sets sets{"model.per_layer.output=1GB", "cluster.inter_node.bandwidth=2GB/s"};
  const double bare = step_of(plain(sets)).profile.time.value;
  CHECK(step_of(plain(sets + under("gemini"))).profile.time.value == Approx(bare).epsilon(1e-3));
  CHECK(step_of(plain(sets + Sets{"policies.p.redundancy={kind: vanilla, payload: state}"}))
            .profile.time.value > bare + 0.4);
}

TEST_CASE("CheckFreq writes as often as its bound on the overhead allows", "[published]") {
  // A snapshot of 14 GB takes 28 s, so it delays the update of a 15 s step by 13 s.
  const job::Outcome run =
      run_of(plain({"policies=[checkfreq]", "cluster.host.pcie=0.5GB/s", "until={time: 10d}"}));
  CHECK(1 - run.goodput() <= 0.035);
  CHECK(1 - run.goodput() > 13 / (13 / 0.035 + 15) - 1e-3);
}

TEST_CASE("A combination that makes no sense is refused with the reason", "[published]") {
  const auto [policy, reason] = GENERATE(table<std::string, std::string>(
      {{"{name: p, on_failure: reroute}", "live memory"},
       {"{name: p, on_failure: drop}", "live memory"},
       {"{name: p, redundancy: peers, on_failure: takeover}", "holder of its copy"},
       {"{like: bamboo, redundancy: {payload: state}}", "kind compute has no such option"},
       {"{like: gemini, redundancy: {payload: gradients}}", "idle time"},
       {"{like: checkfreq, checkpoint: never}", "never"}}));
  CHECK_THROWS_WITH(plain({"policies=[" + policy + "]"}), ContainsSubstring(reason));
}

TEST_CASE("The exact checks of validate hold, and the published systems rank as published", "[published]") {
  std::map<std::string, double> simulated;
  for (const validate::RecoveryCheck& check : validate::check_recoveries()) {
    CAPTURE(check.name);
    if (check.tolerance) CHECK(std::abs(check.error()) <= *check.tolerance);
    if (check.expected == 0.812) CHECK(std::abs(check.error()) < 0.1);  // torchft's efficiency
    if (check.expected == 0.9) CHECK(check.simulated > 0.85);           // Llama 3's goodput
    simulated[check.name] = check.simulated;
  }

  for (const std::string every : {"6 h", "1 h", "10 min"}) {
    CAPTURE(every);
    CHECK(simulated.at("oobleck, a failure every " + every) >
          simulated.at("bamboo, a failure every " + every));
  }
}

}  // namespace elsim::test
