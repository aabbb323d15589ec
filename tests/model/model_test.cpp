#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

const char* const llama_on_a_node = "{model: llama-2-7b, cluster: {nodes: 1}, layout: {tp: 8}}";

double params_of(const std::string& model) {
  return scenario_from(llama_on_a_node, {"model=" + model, "layout={dp: 1}"}).job.workload.model->params();
}

}  // namespace

TEST_CASE("Presets have their published parameter counts", "[model]") {
  CHECK(params_of("llama-2-7b") == 6'738'415'616);
  CHECK(params_of("llama-2-70b") == 68'976'648'192);
  CHECK(params_of("llama-3.1-8b") == 8'030'261'248);
  CHECK(params_of("llama-3.1-405b") == 405'853'388'800);
  CHECK(params_of("mistral-7b") == 7'241'732'096);
  CHECK(params_of("mixtral-8x7b") == 46'702'792'704);
  CHECK(params_of("qwen2.5-7b") == 7'615'616'512);
  CHECK(params_of("qwen3-0.6b") == 596'049'920);
  CHECK(params_of("qwen3-30b-a3b") == 30'532'122'624);
  CHECK(params_of("deepseek-v3") == 671'026'404'352);
  CHECK(params_of("gemma-2-9b") == 9'241'705'984);
  CHECK(params_of("gpt-2") == 124'439'808);
  CHECK(params_of("gpt-3-175b") == Approx(174.6e9).margin(0.05e9));
  CHECK(params_of("olmo-3-32b") == Approx(32.233e9).margin(0.0005e9));
  CHECK(params_of("trinity-large-400b") == 398'635'272'192);
  // The released checkpoint has 684.5e9, with second copies of the embedding and the head for its MTP layer.
  CHECK(params_of("{like: deepseek-v3, mtp: 1}") + 2.0 * 129280 * 7168 == Approx(684.5e9).margin(0.05e9));
  CHECK(params_of("deepseek-proxy-2t") == Approx(2050.40e9).margin(0.005e9));
}

TEST_CASE("Dimensions give the same count as the preset", "[model]") {
  CHECK(params_of("{layers: 32, hidden: 4096, heads: 32, ffn: 11008, vocab: 32000}") == 6'738'415'616);
}

TEST_CASE("A tied embedding is counted once, held twice, and saves no FLOPs", "[model]") {
  const Sets untied{
      "model={layers: 28, hidden: 1024, heads: 16, kv_heads: 8, head_dim: 128, ffn: 3072, vocab: 151936}",
      "layout={pp: 2, dp: 1}"};
  const scenario::Scenario separate = scenario_from(llama_on_a_node, untied);
  const scenario::Scenario tied = scenario_from(llama_on_a_node, untied + Sets{"model.tied_embeddings=true"});
  const Model& model = *tied.job.workload.model;
  CHECK(separate.job.workload.model->params() - model.params() == 151936.0 * 1024);
  CHECK(model.utilization_per_sequence() == separate.job.workload.model->utilization_per_sequence());
  const Step step = step_of(tied);
  CHECK((step.memory[0].weights + step.memory[1].weights).value ==
        exactly(2 * separate.job.workload.model->params()));
}

TEST_CASE("Each optimizer keeps its known bytes per parameter, including master weights", "[model]") {
  const auto [optimizer, precision, bytes] =
      GENERATE(table<std::string, std::string, double>({{"adam", "bf16", 12},
                                                        {"adamw", "fp16", 12},
                                                        {"adam", "fp32", 8},
                                                        {"muon", "bf16", 8},
                                                        {"sgd", "bf16", 4}}));
  const Step step = step_of(plain({"training.optimizer=" + optimizer, "training.precision=" + precision}));
  CHECK(step.memory[0].optimizer.value == bytes * 1e9);
}

TEST_CASE("No real model runs faster than its GPUs' peak", "[model]") {
  const std::string gpu = GENERATE("v100-32gb", "a100-80gb", "h100-80gb");
  const double mfu =
      step_of(scenario_from(llama_on_a_node, {"cluster.gpu=" + gpu, "training.global_batch=16"})).mfu;
  CHECK(mfu > 0.2);
  CHECK(mfu < 0.8);
}

TEST_CASE("Mixtral 8x7B has 12.9 billion active parameters", "[model]") {
  CHECK(scenario_from(llama_on_a_node, {"model=mixtral-8x7b"}).job.workload.model->active_params() ==
        Approx(12.88e9).margin(0.005e9));
}

TEST_CASE("A sliding window saves the attention that its mask hides, and global layers save none",
          "[model]") {
  const auto attention = [](const std::string& keys, int layer) {
    const scenario::Scenario scenario =
        scenario_from(llama_on_a_node, {"training.seq_len=65536", "model.attention=" + keys});
    return scenario.job.workload.model->costs({})[layer].forward.attention.value;
  };
  const double whole = attention("null", 1);
  CHECK(attention("{window: 16384, global_every: 2}", 1) / whole == Approx(1 - 0.75 * 0.75).epsilon(5e-3));
  CHECK(attention("{window: 16384, global_every: 2}", 2) == whole);
}

TEST_CASE("fp8 is faster than bf16 but not twice as fast, and fp32 is slower", "[model]") {
  const auto time = [](const std::string& precision) {
    return step_of(scenario_from(llama_on_a_node, {"layout={dp: 8}", "training.precision=" + precision}))
        .profile.time;
  };
  CHECK(time("fp8") < time("bf16"));
  CHECK(2 * time("fp8") > time("bf16"));
  CHECK(time("fp32") > 1.5 * time("bf16"));
}

TEST_CASE("A GPU or a precision without measured runs gets a note", "[model]") {
  CHECK(scenario_from(llama_on_a_node).notes.empty());
  CHECK(scenario_from(llama_on_a_node, {"cluster.gpu=b200-180gb", "training.precision=fp8"}).notes.empty());
  CHECK_THAT(scenario_from(llama_on_a_node, {"cluster.gpu=mi355x"}).notes.at(0),
             ContainsSubstring("inherits the constants of cdna3"));
  CHECK_THAT(scenario_from(llama_on_a_node, {"training.precision=fp32"}).notes.at(0),
             ContainsSubstring("fp32"));
}

TEST_CASE("A measured step time is matched, and carries over to other layouts", "[model]") {
  CHECK(step_of(scenario_from(llama_on_a_node, {"training.step_time=62s"})).profile.time.value ==
        Approx(62).epsilon(1e-6));
  const job::Outcome run = run_of(plain({"training.step_time=30s", "policies.p.redundancy=peers",
                                         "events=[{at: 0s, resize: 1}]", "until={steps: 1}"}));
  CHECK(seconds(run.time[Phase::useful] + run.time[Phase::degraded]) == Approx(2 * 24).epsilon(1e-6));
  CHECK_THROWS_WITH(plain({"training.step_time=1s", "model.per_layer.output=50GB"}),
                    ContainsSubstring("traffic alone takes"));
}

}  // namespace elsim::test
