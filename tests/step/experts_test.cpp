// Tests the traffic, the grids and the schedule of large mixtures of experts against counts made by hand.

#include "study/support.hpp"

namespace elsim::test {
namespace {

/// One layer of 32 experts on four nodes of two GPUs. Each GPU routes 1,000 tokens of 2,048 bytes to 4
/// experts.
const char* const routed_yaml = R"(
model: {layers: 1, hidden: 1024, heads: 8, vocab: 128, moe: {experts: 32, top_k: 4, expert_ffn: 512}}
cluster: {nodes: 4, gpus_per_node: 2, inter_node: {bandwidth: 1GB/s, latency: 0s, efficiency: 1}}
training: {seq_len: 1000, global_batch: 8, moe: {balanced: true}}
layout: {dp: 8, ep: 8}
)";

/// Returns the time for which a step keeps a node's NIC busy with the experts' traffic.
double routing_seconds(const Sets& sets) {
  const Step step = step_of(scenario_from(routed_yaml, sets));
  return traffic(step, Traffic::ep).utilization * step.profile.time.value;
}

Json layout_answer(const std::string& command, const std::string& name) {
  const Reply reply = elsim({command, source_file("tests/fixtures/layouts/" + name + ".yaml"), "--json"});
  INFO(reply.err);
  REQUIRE(reply.status == 0);
  return Json::parse(reply.out);
}

}  // namespace

TEST_CASE("An all-to-all sends a token to each of its experts, and DeepEP once to each node", "[experts]") {
  // Two GPUs share the NIC, and a token travels four times: there and back, in each pass.
  const double one_copy = 2 * 4 * 1000 * 2048 / 1e9;
  CHECK(routing_seconds({}) == Approx(4 * 0.75 * one_copy));
  // Each of the three other nodes is missed by all four experts with a chance of (3/4)^4.
  const double nodes = 3 * (1 - std::pow(0.75, 4));
  CHECK(routing_seconds({"training.moe.dispatcher=deepep"}) == Approx(nodes * one_copy).epsilon(0.005));
  CHECK(routing_seconds({"training.moe.dispatcher=deepep", "training.moe.nodes_per_token=1"}) ==
        Approx(0.75 * one_copy));
  // Tokens go out in fp8, with a 4-byte scale for each 128 values, and come back in bf16.
  CHECK(routing_seconds({"training.moe.dispatcher=deepep", "training.moe.precision=fp8"}) ==
        Approx(nodes * one_copy * (2 + 1 + 4.0 / 128) / 4).epsilon(0.005));
  CHECK(routing_seconds({"layout.recompute=[experts]"}) == Approx(1.5 * 4 * 0.75 * one_copy));
}

TEST_CASE("Overlap hides some of the experts' traffic, and sends as much", "[experts]") {
  const Step apart = step_of(scenario_from(routed_yaml));
  const Step beside = step_of(scenario_from(routed_yaml, {"training.moe.overlap=true"}));
  CHECK(beside.profile.time < apart.profile.time);
  CHECK(traffic(beside, Traffic::ep).bytes.value == Approx(traffic(apart, Traffic::ep).bytes.value));
}

TEST_CASE("DualPipe has the least possible bubble, and the memory that DeepSeek states",
          "[experts][pipeline]") {
  // The middle stages wait for pp / 2 - 1 forward passes of 1 s. DeepSeek's table (arXiv 2412.19437) has
  // twice that for these times, because a stage there sends the results of two overlapped passes together.
  const int pp = GENERATE(2, 4, 8);
  const int batch = 4 * pp;
  const std::string stages = std::to_string(pp);
  const Step step =
      step_of(plain({"model.layers=" + stages, "cluster.nodes=" + stages, "layout.pp=" + stages,
                     "training.global_batch=" + std::to_string(batch), "layout.schedule=dualpipe",
                     "model.per_layer.output=1kB", "cluster.inter_node.bandwidth=1e3PB/s"}));
  CHECK(step.profile.time.value == Approx(3 * batch + (pp / 2.0 - 1)));
  CHECK(step.memory.front().weights.value == exactly(2 * 2e9));
  CHECK(std::ranges::max(step.memory, {}, &Memory::activations).activations.value == exactly((pp + 1) * 1e3));
}

TEST_CASE("Under DualPipe a lost stage is restored from its mirror", "[experts]") {
  const job::Outcome run =
      run_of(plain({"layout.schedule=dualpipe", "training.global_batch=8", "cluster.spares=1",
                    "policies.p.redundancy=peers", "events=[{at: 10min, fail: [1]}]"}));
  CHECK(recoveries(run, state::Source::scratch) == 0);
  CHECK(run.reconfigurations.size() == 1);
}

TEST_CASE("Experts are folded over the tp and cp ranks, as Megatron folds them", "[experts]") {
  CHECK(layout_answer("step", "folded_experts")["fits"] == true);
  CHECK(layout_answer("step", "tp_above_kv_heads")["fits"] == true);
  CHECK(layout_answer("memory", "bridge_4980_ep16")["rank"]["params"] == 11'831'380'992);
  CHECK(layout_answer("memory", "megatron_5958")["rank"]["params"].get<double>() ==
        Approx(5'915'690'496).epsilon(0.01));
  CHECK(layout_answer("memory", "trinity_params")["active_params"] == 13'371'672'576);
}

TEST_CASE("A layout that the named framework rejects is simulated, with a note", "[frameworks]") {
  const auto [name, words] =
      GENERATE(table<std::string, std::string>({{"deepspeed_zero_pp", "ZeRO 2 and 3"},
                                                {"deepspeed_3589", "ZeRO 2 and 3"},
                                                {"nemo_14288", "fewer micro-batches"}}));
  CHECK_THAT(layout_answer("step", name)["notes"].dump(), ContainsSubstring(words));
}

TEST_CASE("A reported torchtitan run has its step time and its memory to 10%", "[frameworks]") {
  const Json step = layout_answer("step", "torchtitan_1884");
  CHECK(step["step_s"].get<double>() == Approx(0.7295).epsilon(0.1));
  CHECK(step["stages"][0]["memory"]["total_bytes"].get<double>() == Approx(44.84 * 0x1p30).epsilon(0.1));
}

TEST_CASE("The weights of an fp32 profile take four bytes each", "[frameworks]") {
  CHECK(layout_answer("memory", "aceso_fp32")["params"] == 45'875'200);
}

}  // namespace elsim::test
