#include "sim/base/input_error.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

const std::string minimal = "model: llama-2-70b\ncluster: {nodes: 8}\n";

std::string error_of(const std::string& yaml, const Sets& sets = {}) {
  try {
    scenario_from(yaml, sets);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace

TEST_CASE("Everything but the model and the cluster has a default", "[scenario]") {
  const scenario::Scenario scenario = scenario_from(minimal);
  CHECK(scenario.name == "test");
  CHECK(scenario.job.until.time == std::chrono::hours(24));
  REQUIRE(scenario.policies.size() == 3);
  CHECK(scenario.policies[2].name == "double");
}

TEST_CASE("An error names the file, the line, the key and what would be right", "[scenario]") {
  const auto [third_line, message] = GENERATE(table<std::string, std::string>({
      {"trainig: {}", "trainig: unknown key; did you mean 'training'?"},
      {"training: {seq_length: 2}", "training.seq_length: unknown key; did you mean 'seq_len'?"},
      {"failures: {mtbf: 2h}", "failures.mtbf: unknown key; did you mean 'node_mtbf'?"},
      {"until: {forever: 1}", "until.forever: unknown key; expected time, steps or tokens"},
      {"layout: {tp:2}", "layout.tp:2: unknown key; put a space after the colon"},
      {"layout: 8", "layout: expected a map"},
      {"layout: {tp: 0}", "layout.tp: expected a whole number from 1 to"},
      {"layout: {tp: 2.5}", "layout.tp: expected a whole number"},
      {"layout: {tp: 3}", "layout.tp: tp 3 does not divide the 64 heads"},
      {"layout: {pp: 100}", "layout.pp: pp 100 leaves stages empty"},
      {"layout: {tp: 8, pp: 8, dp: 2}", "layout: tp 8 x pp 8 x dp 2 needs 128 GPUs, and the cluster has 64"},
      {"layout: {tp: 8, zero: 4}", "layout.zero: expected a whole number from 0 to 3, not '4'"},
      {"layout: {tp: 8, schedule: 1f2b}", "layout.schedule: unknown value '1f2b'; did you mean '1f1b'?"},
      {"layout: {tp: 8, order: [tp, dp]}", "layout.order: expected each of tp, dp and pp once"},
      {"until: {time: 24}", "until.time: expected a time above 0 with its unit"},
      {"until: {time: 1h, steps: 5}", "until: expected exactly one of time, steps and tokens"},
      {"until: {time: 4000d}", "until.time: expected at most ten years"},
      {"recovery: {detect: -1s}", "recovery.detect: expected a time"},
      {"failures: {node_mtbf: 1ms, repair: 0s}", "failures.node_mtbf: gives about"},
      {"events: [{at: 1h, fail: [8]}]",
       "events.0.fail.0: there is no node 8; nodes and spares are numbered 0 to 7"},
      {"events: [{fail: [1]}]", "events.0.at: missing; expected a time"},
      {"events: [{at: 1h, resize: 9}]", "events.0.resize: asks for 9 nodes, and the cluster has 8"},
      {"events: [{at: 1h, join: [1], repair: 1h}]", "events.0.repair: goes only with fail"},
      {"policies: [vanila]", "policies.vanila.like: unknown value 'vanila'; did you mean 'vanilla'?"},
      {"policies: []", "policies: expected from 1 to 64 policies"},
      {"policies: [double, double]", "policies.double: two policies have this name"},
      {"policies: [{redundancy: double}]", "policies.0.name: missing"},
      {"policies: [{name: a, redundancy: {send_every: 4}}]",
       "policies.a.redundancy.send_every: kind none has no such option"},
      {"policies: [{like: double, redundancy: {send_every: 4 steps}}]",
       "policies.double.redundancy.send_every: payload gradients is"},
      {"policies: [{like: double, redundancy: {payload: state, send_every: 4}}]",
       "policies.double.redundancy.send_every: payloads state"},
      {"policies: [{like: double, checkpoint: {every: 0s}}]",
       "policies.double.checkpoint.every: expected a time"},
      {"policies: [{like: double, checkpoint: [1]}]", "policies.double.checkpoint: expected a map"},
      {"version: 2", "version: this elsim reads version 1"},
      {"model: llama-2-7b", "model: given twice, first at test.yaml:1"},
      {"layout: {tp: 2", "not valid YAML"},
  }));
  CHECK_THAT(error_of(minimal + third_line), StartsWith("test.yaml:3: " + message));
}

TEST_CASE("tp 6 with 4 KV heads is refused, naming both numbers", "[scenario]") {
  CHECK_THAT(error_of(minimal,
                      {"model={layers: 2, hidden: 384, heads: 12, kv_heads: 4, vocab: 100}", "layout.tp=6"}),
             ContainsSubstring("tp 6 does not divide the 4 KV heads"));
}

TEST_CASE("A file that does not hold exactly one valid scenario is refused", "[scenario]") {
  CHECK_THAT(error_of(""), ContainsSubstring("expected a scenario"));
  CHECK_THAT(error_of(minimal + "layout:\n\ttp: 2"), ContainsSubstring("line 4 is indented with a tab"));
  CHECK_THAT(error_of(","), ContainsSubstring("test.yaml:1"));
  CHECK_THAT(error_of("cluster: {nodes: 1}"), ContainsSubstring("model: missing"));
  CHECK_THAT(error_of(minimal + "---\nseed: 2\n"), StartsWith("test.yaml:4: a second YAML document"));
  CHECK_THAT(error_of(minimal + "events: &a [*a]"), ContainsSubstring("nested more than"));
}

TEST_CASE("Anchors and merge keys are expanded", "[scenario]") {
  const scenario::Scenario scenario =
      scenario_from(minimal + "policies: [&a {name: a, grow: never}, {<<: *a, name: b}]");
  CHECK(scenario.policies[1].name == "b");
  CHECK(scenario.resolved.text_of("policies.#1.grow") == "never");
}

TEST_CASE("A policy's recovery times override the scenario's one by one", "[scenario]") {
  const policy::RecoverySpec times =
      scenario_from(minimal +
                    "recovery: {detect: 1s, regroup: 2s}\npolicies: [{name: a, recovery: {detect: 9s}}]")
          .policies[0]
          .recovery;
  CHECK(times.detect.value == 9);
  CHECK(times.time(policy::Rung::regroup, {}).value == 2);
  CHECK(times.time(policy::Rung::restart, {}).value == 300);
}

TEST_CASE("A stated bandwidth implies one NIC, and a preset's NICs scale with its GPUs", "[scenario]") {
  CHECK(scenario_from(minimal, {"cluster.inter_node.bandwidth=100Gbps"}).job.workload.cluster.nics == 1);
  const Cluster half = scenario_from(minimal, {"cluster.gpus_per_node=4"}).job.workload.cluster;
  CHECK(half.nics == 4);
  CHECK(half.inter_node.bandwidth.value == 200e9);
}

TEST_CASE("--set reaches policies by name and list items by index, and its errors name the flag",
          "[scenario]") {
  CHECK(scenario_from(minimal, {"policies.vanilla.grow=never"}).resolved.text_of("policies.#1.grow") ==
        "never");
  CHECK(scenario_from(minimal + "events: [{at: 1h, resize: 4}]", {"events.0.resize=6"}).job.events[0].size ==
        6);
  CHECK(error_of(minimal, {"cluster.node=4"}) ==
        "--set cluster.node=4: cluster.node: unknown key; did you mean 'nodes'?");
  CHECK_THAT(error_of(minimal, {"policies.vanila.grow=never"}), ContainsSubstring("did you mean 'vanilla'?"));
  CHECK_THAT(error_of(minimal, {"cluster.nodes"}), ContainsSubstring("expected KEY=VALUE"));
  CHECK_THAT(error_of(minimal + "seed: 1", {"seed.low=3"}), ContainsSubstring("set it as a whole"));
}

}  // namespace elsim::test
