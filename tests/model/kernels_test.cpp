// Tests the options that trade a step's time against its memory, and the floor that the host sets.

#include "sim/scenario/presets.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

Step llama_step(const Sets& sets) {
  return step_of(
      scenario_from("{model: llama-3.1-8b, cluster: {nodes: 1}, training: {seq_len: 4096, global_batch: 8}, "
                    "layout: {dp: 8}}",
                    sets));
}

double saved_by(const Sets& sets) {
  return (llama_step({}).memory.front().activations - llama_step(sets).memory.front().activations).value;
}

}  // namespace

TEST_CASE("Recomputing a module frees the tensors that it kept", "[model]") {
  const double column = 32 * 4096 * 2;  // one bf16 value for each layer and token
  CHECK(saved_by({"layout.recompute=[activation]"}) == exactly(14336 * column));
  CHECK(saved_by({"layout.recompute=[mlp]"}) == exactly(3 * 14336 * column));
  CHECK(saved_by({"layout.recompute=[norms, activation]"}) == exactly((2 * 4096 + 14336) * column));
  CHECK(saved_by({"training.chunked_loss=true"}) == exactly(4.0 * 4096 * 128256));
}

TEST_CASE("Recomputing a quarter of the layers costs and saves a quarter", "[model]") {
  CHECK(saved_by({"layout.recompute={layers: 8}"}) == exactly(saved_by({"layout.recompute=full"}) / 4));
  const auto time = [](const std::string& recompute) {
    return llama_step({"training.overlap.dp=false", "layout.recompute=" + recompute}).profile.time.value;
  };
  CHECK(time("{layers: 8}") == Approx(0.75 * time("none") + 0.25 * time("full")));
}

TEST_CASE("fp8 weights take one byte each, and need fp8 arithmetic", "[model]") {
  CHECK(llama_step({"training.precision=mxfp8", "training.fp8_weights=true"}).memory.front().weights.value ==
        exactly(8'030'261'248));
  CHECK_THROWS_WITH(llama_step({"training.fp8_weights=true"}), ContainsSubstring("needs precision fp8"));
}

TEST_CASE("A recurrent layer has Mamba 2's parameters, and a time that grows only with the tokens",
          "[model]") {
  const auto model = [](const std::string& mixer, int length) {
    return scenario_from(
               "{model: {layers: 1, hidden: 4096, heads: 32, vocab: 1, norms: 0, mlps: none, recurrent: "
               "{heads: 128, head_dim: 64, groups: 8, state: 128}}, cluster: {nodes: 1}}",
               {"model.mixers=" + mixer, "training.seq_len=" + std::to_string(length)})
        .job.workload.model;
  };
  // The input projection gives the gate, the values, two vectors for each group and a step for each head.
  const double convolved = 8192 + 2 * 8 * 128;
  CHECK(model("mamba", 1)->params({1, 2}).dense ==
        4096 * (8192 + convolved + 128) + 4 * convolved + 8192 * 4096);
  const auto growth = [&](const std::string& mixer) {
    return model(mixer, 131072)->costs({})[1].forward.compute /
           model(mixer, 32768)->costs({})[1].forward.compute;
  };
  CHECK(growth("mamba") == Approx(4).epsilon(0.03));
  CHECK(growth("linear") == Approx(4).epsilon(0.03));
  CHECK(growth("attention") > 12);
  CHECK(model("mamba", 2000)->costs({})[1].kept == 2 * model("mamba", 1000)->costs({})[1].kept);
}

TEST_CASE("The host sets a floor to a tiny model's step, which CUDA graphs remove", "[model]") {
  const Sets tiny{"model=null", "model={layers: 100, hidden: 64, heads: 1, vocab: 64}",
                  "training.seq_len=16"};
  const double floor = 2 * 100 * scenario::fitted_constants().at("all.host_ms") * 1e-3;
  CHECK(llama_step(tiny).profile.time.value == Approx(floor).epsilon(0.05));
  CHECK(llama_step(tiny + Sets{"training.cuda_graphs=layers"}).profile.time.value < floor / 4);
}

}  // namespace elsim::test
