#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

double state_of(const Memory& memory) { return (memory.weights + memory.gradients + memory.optimizer).value; }

}  // namespace

TEST_CASE("7e9 parameters at 2 + 2 + 8 bytes over dp 8 take 84, 35, 22.75 and 10.5 GB under ZeRO 0 to 3",
          "[memory]") {
  const auto [zero, bytes] =
      GENERATE(table<std::string, double>({{"0", 84e9}, {"1", 35e9}, {"2", 22.75e9}, {"3", 10.5e9}}));
  const Step step =
      step_of(plain({"model.layers=7", "cluster.nodes=8", "training.global_batch=8", "layout={dp: 8}",
                     "layout.zero=" + zero, "training.bytes_per_param.master=0"}));
  CHECK(step.memory[0].total().value == exactly(bytes));
}

TEST_CASE("Llama 3.1 8B over dp 8 has the known state under ZeRO 1 to 3", "[memory]") {
  const auto [zero, bytes] = GENERATE(
      table<std::string, double>({{"1", 44'166'436'864}, {"2", 30'113'479'680}, {"3", 16'060'522'496}}));
  const scenario::Scenario scenario =
      scenario_from("{model: llama-3.1-8b, cluster: {nodes: 1}, training: {global_batch: 8}}",
                    {"layout={dp: 8}", "layout.zero=" + zero});
  CHECK(state_of(step_of(scenario).memory[0]) == bytes);
}

TEST_CASE("Llama 2 70B at tp 4, pp 2, dp 8 and ZeRO 1 holds 17.24, 17.24 and 12.93 GB", "[memory]") {
  const Memory memory =
      step_of(scenario_from("{model: llama-2-70b, cluster: {nodes: 8}, training: {global_batch: 8}}",
                            {"layout={tp: 4, pp: 2, dp: 8, zero: 1}"}))
          .memory[0];
  CHECK(memory.weights.value == Approx(17.24e9).margin(5e6));
  CHECK(memory.gradients.value == Approx(17.24e9).margin(5e6));
  CHECK(memory.optimizer.value == Approx(12.93e9).margin(5e6));
}

TEST_CASE("Unsharded master weights stay whole under ZeRO 1", "[memory]") {
  const Step step =
      step_of(plain({"training.global_batch=4", "layout={dp: 4, zero: 1, shard_master: false}"}));
  CHECK(step.memory[0].optimizer.value == 4e9 * (4 + 8.0 / 4));
}

TEST_CASE("Under 1F1B stage i of p keeps p - i micro-batches, and under GPipe it keeps all", "[memory]") {
  const Sets sets{"model.per_layer.output=1GB", "training.global_batch=8"};
  const Step alternating = step_of(plain(sets));
  const Step gpipe = step_of(plain(sets + Sets{"layout.schedule=gpipe"}));
  for (int stage = 0; stage < 4; ++stage) {
    CHECK(alternating.memory[stage].activations.value == (4 - stage) * 1e9);
    CHECK(gpipe.memory[stage].activations.value == 8e9);
  }
}

TEST_CASE("A GPT layer keeps the activations that Korthikanti et al. derive", "[memory]") {
  // This is the paper's 22B model, with s = 2048, b = 4, h = 6144, 64 heads and tp 8.
  const scenario::Scenario scenario = scenario_from(
      "{model: {layers: 48, hidden: 6144, heads: 64, vocab: 51200, gated_mlp: false}, cluster: {nodes: 1},"
      " training: {seq_len: 2048, flash_attention: false}}");
  const auto kept = [&](Recompute recompute, bool sequence_parallel) {
    return scenario.job.workload.model->costs({4, 8, recompute, sequence_parallel})[1].kept.value;
  };
  const double sbh = 2048.0 * 4 * 6144;
  const double quadratic = 5.0 * 64 * 2048 / 6144;
  CHECK(kept(Recompute::none, false) == exactly(sbh * (10 + 24.0 / 8 + quadratic / 8)));
  CHECK(kept(Recompute::none, true) == exactly(sbh * (34 + quadratic) / 8));
  CHECK(kept(Recompute::selective, true) == exactly(sbh * 34 / 8));
  CHECK(kept(Recompute::full, false) == exactly(sbh * 2));
}

TEST_CASE("Vanilla has buffers for its own and the next stage's weights, and double for both sides",
          "[memory]") {
  const Sets uneven{"model.layers=6"};  // the stages get 1, 2, 2 and 1 layers of 2 GB each
  const Step once = step_of(plain(uneven + Sets{"policies.p.redundancy=vanilla"}));
  const Step both = step_of(plain(uneven + Sets{"policies.p.redundancy=double"}));
  CHECK(once.memory[0].redundancy.value == 2e9 + 4e9);
  CHECK(once.memory[3].redundancy.value == 2e9 + 2e9);
  CHECK(both.memory[1].redundancy.value == 4e9 + 4e9 + 2e9);
}

TEST_CASE("A host holds two versions of each copy and of its own snapshot", "[memory]") {
  const Step state = step_of(plain({"policies.p.redundancy={kind: double, payload: state}"}));
  CHECK(state.memory[0].host.value == 2 * 3 * 14e9);
  const Step gradients = step_of(plain({"policies.p.redundancy=vanilla"}));
  CHECK(gradients.memory[0].host.value == 2 * (12e9 + 2e9));
}

TEST_CASE("The fullest stage decides whether a layout fits, and the shortage is reported", "[memory]") {
  const Sets sets{"model.layers=30"};  // the fullest stage has 8 layers of 16 GB
  CHECK_FALSE(step_of(plain(sets + Sets{"cluster.gpu.memory=128GB"})).shortage);
  CHECK_THAT(step_of(plain(sets + Sets{"cluster.gpu.memory=120GB"})).shortage.value(),
             ContainsSubstring("stage 1 needs 128 GB") && ContainsSubstring("8 GB more"));
  CHECK_THAT(step_of(plain({"cluster.host.memory=20GB", "policies.p.redundancy=vanilla"})).shortage.value(),
             ContainsSubstring("28 GB of host memory"));
}

TEST_CASE("Llama 2 70B under ZeRO 3 in shard groups of 4 holds 4.31, 4.31 and 25.87 GB", "[memory]") {
  const Memory memory =
      step_of(scenario_from("{model: llama-2-70b, cluster: h100-64, training: {global_batch: 8}}",
                            {"layout={tp: 4, pp: 2, dp: 8, zero: 3, shard_group: 4}"}))
          .memory[0];
  CHECK(memory.weights.value == Approx(4.31e9).margin(5e6));
  CHECK(memory.gradients.value == Approx(4.31e9).margin(5e6));
  CHECK(memory.optimizer.value == Approx(25.87e9).margin(5e6));
}

TEST_CASE("Rank 0 of the 2T model holds 13.0068e9 parameters, and shards its experts over dp / ep",
          "[memory]") {
  const Memory memory =
      step_of(scenario_from("{model: deepseek-proxy-2t, cluster: {nodes: 96}, training: {global_batch: 64}}",
                            {"layout={pp: 12, ep: 16, zero: 1}"}))
          .memory[0];
  const double experts = 8.0 * 28 * 3 * 8192 * 1920;
  CHECK(memory.weights.value / 2 == Approx(13.0068e9).epsilon(1e-4));
  CHECK(memory.optimizer.value == Approx(12 * (experts / 4 + (13.0068e9 - experts) / 64)).epsilon(1e-4));
}

TEST_CASE("Qwen3 0.6B on two stages holds 751,632,384 parameters", "[memory]") {
  const Step step = step_of(scenario_from("{model: qwen3-0.6b, cluster: h100-8, layout: {pp: 2}}"));
  CHECK((step.memory[0].weights + step.memory[1].weights).value == 2.0 * 751'632'384);
}

TEST_CASE("Context parallelism splits the activations, and ZeRO shards over its ranks too", "[memory]") {
  const auto memory = [](const std::string& cp) {
    return step_of(scenario_from("{model: llama-2-7b, cluster: h100-8, layout: {dp: 2, zero: 1}}",
                                 {"layout.cp=" + cp}))
        .memory[0];
  };
  CHECK(memory("4").activations.value == exactly(memory("1").activations.value / 4));
  CHECK(memory("4").optimizer.value == exactly(12 * 6'738'415'616.0 / 8));
}

TEST_CASE("Interleaving keeps 1 + (p - 1)/(p v) times the first stage's activations", "[memory]") {
  const Step step = step_of(
      plain({"model.layers=8", "model.per_layer.output=1GB", "training.global_batch=16", "layout.chunks=2"}));
  CHECK(step.memory[0].activations.value == 8e9 * (1 + 3.0 / 8));
}

TEST_CASE("Offloaded moments leave two layers' buffers and fp8's scales on the GPU", "[memory]") {
  const Sets sets{"layout={dp: 1}", "training.optimizer={m: fp8, v: bf16, offload: [m, v]}"};
  const Memory buffered = step_of(plain(sets)).memory[0];
  CHECK(buffered.optimizer.value == 4e9 * (4 + 4.0 / 128) + 2 * 1e9 * 3);
  CHECK(buffered.host.value == 4e9 * 3);
  CHECK(step_of(plain(sets + Sets{"training.optimizer.zero_copy=true"})).memory[0].optimizer.value ==
        4e9 * (4 + 4.0 / 128));
  CHECK(step_of(plain(sets + Sets{"training.optimizer.offload=[v]"})).memory[0].optimizer.value ==
        4e9 * (5 + 4.0 / 128) + 2 * 1e9 * 2);
}

TEST_CASE("If no layout is stated and none fits, the nearest is shown with the node count that fits",
          "[memory]") {
  // The 64 GB of state do not fit on four GPUs of 13 GB, but fit on eight under ZeRO 3.
  const Step step = step_of(plain({"layout=null", "training.global_batch=16", "cluster.gpu.memory=13GB"}));
  CHECK(step.shortage);
  CHECK(step.remedies == Sets{"cluster.nodes=8"});
}

TEST_CASE("A layout key that every stage overrides gets a note", "[memory]") {
  const Sets stages{"layout={stages: [{layers: 2, recompute: none}, {layers: 2}], dp: 2, recompute: full}"};
  CHECK(plain(stages).notes.empty());
  CHECK(plain(stages + Sets{"layout.stages.1.recompute=none"}).notes ==
        Sets{"layout.recompute has no effect, since every stage has its own"});
}

TEST_CASE("Each remedy for a layout that does not fit makes it fit", "[memory]") {
  const auto [layout, least] = GENERATE(table<std::string, int>(
      {{"{dp: 8}", 3},
       {"{dp: 4, stages: [{layers: 8, recompute: none}, {layers: 24, recompute: none}], micro_batch: 1}",
        2}}));
  const std::string yaml =
      "{model: llama-2-7b, cluster: h100-8, training: {global_batch: 16}, layout: " + layout + "}";
  const Step step = step_of(scenario_from(yaml));
  REQUIRE(step.shortage);
  REQUIRE(std::ssize(step.remedies) >= least);
  for (const std::string& remedy : step.remedies) {
    const std::size_t with = remedy.find(" with ");
    const Sets sets =
        with == std::string::npos ? Sets{remedy} : Sets{remedy.substr(0, with), remedy.substr(with + 6)};
    CHECK_FALSE(step_of(scenario_from(yaml, sets)).shortage);
  }
}

}  // namespace elsim::test
