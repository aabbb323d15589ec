#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/console.hpp"
#include "support/scenarios.hpp"
#include "support/shared_data.hpp"

namespace elsim::test {
namespace {

constexpr double mib = 1 << 20;

const char* const v100_yaml = R"(cluster: {gpu: v100-32gb, nodes: 8}
training: {seq_len: 2048, precision: fp16}
layout: {shard_master: false}
)";

/// Returns the profile of a layer with two operators, which take 0.1 s and 0.2 s forward and twice that
/// backward.
std::string tiny_profile(const std::string& second_time = "200000") {
  return "op_name,forward-compute,backward-compute,input_size,output_size,weights,activations,fwd_reserved,"
         "bwd_reserved\n"
         "encoder-embedding,0,0,0,0,0,0,0,0\nenc-first,100000,200000,0,0,2,8,0,0\nenc-second," +
         second_time +
         ",400000,0,0,2,1,0,0\nfinal-layernorm,0,0,0,0,0,0,0,0\ngpt-post-process,0,0,0,0,0,0,0,0\n";
}

void check_reference_case(const std::string& folder, const nlohmann::json& expected) {
  const std::string name = expected["profile"];
  const Sets sets{
      fmt::format("model={{layers: 32, profile: {{dir: {}/aceso_v100, name: {}}}}}", folder, name),
      "training.global_batch=" + expected["global_batch"].dump(),
      "layout.stages=" + expected["stages"].dump(),
      "layout.zero=" + expected["zero"].dump(),
      fmt::format("cluster.inter_node={{bandwidth: {}, efficiency: 1}}", expected["inter_node"].dump()),
      fmt::format("policies=[{{name: p, redundancy: {{kind: {}}}}}]", expected["redundancy"].dump())};
  const Step step = step_of(scenario_from(v100_yaml, sets));
  const Step lean = step_of(scenario_from(v100_yaml, sets + Sets{"policies.p.redundancy.embeddings=false"}));
  CHECK(step.estimate.value == Approx(expected["estimate_s"].get<double>()).epsilon(0.02));
  for (std::size_t stage = 0; stage < step.memory.size(); ++stage) {
    CAPTURE(name, stage);
    CHECK(step.memory[stage].weights.value / mib == exactly(expected["weights_mib"][stage]));
    CHECK(step.memory[stage].total().value / mib ==
          Approx(expected["total_mib"][stage].get<double>()).epsilon(0.005));
    CHECK(step.send_every[stage].previous == expected["send_every_previous"][stage]);
    CHECK(step.send_every[stage].next == expected["send_every_next"][stage]);
    CHECK(lean.send_every[stage].previous == expected["send_every_previous_without_embeddings"][stage]);
    CHECK(lean.send_every[stage].next == expected["send_every_next_without_embeddings"][stage]);
  }
}

}  // namespace

TEST_CASE("The reference cases have their weights, memory, estimates and send intervals", "[import]") {
  const auto folder = shared_data("profiles");
  if (!folder) return;
  const auto cases = nlohmann::json::parse(read_file(*folder + "/reference.json"));
  REQUIRE(cases.size() == 4);
  for (const nlohmann::json& expected : cases) check_reference_case(*folder, expected);
}

TEST_CASE("Aceso's layout for GPT 350M takes the 200.71 s and 19,713 MiB of Aceso's own model", "[import]") {
  const auto folder = shared_data("profiles/aceso_v100");
  if (!folder) return;
  const Step step =
      step_of(scenario_from(v100_yaml, {"model.profile={dir: " + *folder + ", name: gpt_350M}",
                                        "layout.aceso_config=" + *folder + "/gpt_350M_mbs8_recomp.json"}));
  CHECK(step.profile.time.value == Approx(200.71).margin(0.005));
  CHECK(step.memory[0].total().value / mib == Approx(19713).margin(0.5));
}

TEST_CASE("Stages can be cut at any operator, and p2p tables give the links", "[import]") {
  const Scratch scratch;
  scratch.write("tiny_mbs1_tp1_algo0.csv", tiny_profile());
  scratch.write("p2p_inter_node.csv", "1,1024\n2, 4\n");
  const scenario::Scenario scenario =
      scenario_from(v100_yaml, {"model={layers: 2, profile: {dir: " + scratch / "" + ", name: tiny}}",
                                "training.global_batch=3", "layout.stages=[{operators: 2}, {operators: 5}]"});
  CHECK(step_of(scenario).estimate.value == exactly(2 * 1.5 + 1.8));
  CHECK(step_of(scenario).memory[1].weights.value == 6 * mib);
  CHECK(scenario.job.workload.cluster.inter_node.rate().value == 4 * 1024 * mib);
  CHECK(scenario.job.workload.cluster.inter_node.latency.value == Approx(1.0 / 4096).epsilon(1e-4));
}

TEST_CASE("A profile entry that is missing or failed is an error that names it", "[import]") {
  const Scratch scratch;
  scratch.write("tiny_mbs1_tp1_algo0.csv", tiny_profile());
  scratch.write("tiny_mbs2_tp1_algo0.csv", tiny_profile("10000000"));
  const Sets sets{"model={layers: 2, profile: {dir: " + scratch / "" + ", name: tiny}}", "layout.dp=1"};
  CHECK_THROWS_WITH(scenario_from(v100_yaml, sets + Sets{"layout.tp=2"}),
                    ContainsSubstring("tiny_mbs1_tp2_algo0.csv is missing"));
  CHECK_THROWS_WITH(scenario_from(v100_yaml, sets + Sets{"layout.micro_batch=2"}),
                    ContainsSubstring("enc-second failed") && ContainsSubstring("tiny_mbs2_tp1_algo0.csv:4"));
  CHECK_THROWS_WITH(scenario_from(v100_yaml, sets + Sets{"model.profile.name=tinny"}),
                    ContainsSubstring("did you mean 'tiny'?"));
  CHECK(step_of(scenario_from(v100_yaml, sets + Sets{"layout=null", "training.global_batch=8"}))
            .layout.micro_batch == 1);
}

TEST_CASE("T5, ResNet and stages of mixed tp have the time and the memory of Aceso's own model", "[import]") {
  const auto folder = shared_data("profiles");
  if (!folder) return;
  for (const nlohmann::json& expected : nlohmann::json::parse(read_file(*folder + "/aceso_reference.json"))) {
    const std::string config = expected["config"];
    CAPTURE(config);
    const Step step = step_of(scenario_from(fmt::format(
        "{{model: {{profile: {{dir: {0}/aceso_v100, name: {1}}}}}, cluster: {{gpu: v100-32gb, nodes: 1}}, "
        "training: {{precision: {2}}}, layout: {{aceso_config: {0}/{3}}}}}",
        *folder, expected["profile"].get<std::string>(), expected["precision"].get<std::string>(), config)));
    CHECK(step.estimate.value == Approx(expected["estimate_s"].get<double>()).epsilon(0.002));
    for (std::size_t stage = 0; stage < step.memory.size(); ++stage)
      CHECK(step.memory[stage].total().value / mib ==
            Approx(expected["total_mib"][stage].get<double>()).margin(1));
  }
}

TEST_CASE("Operators of a smaller tp are replicated, resharded, protected and restored", "[import]") {
  const Scratch scratch;
  const auto table = [](int weights) {
    return fmt::format(
        "op_name,forward-compute,backward-compute,input_size,output_size,weights,activations,fwd_reserved,"
        "bwd_reserved\n"
        "encoder-embedding,0,0,0,0,0,0,30,50\nfirst,100000,200000,0,0,{0},0,0,0\nsecond,100000,200000,8,0,{0}"
        ",0,0,0\n"
        "final-layernorm,0,0,8,0,0,0,0,0\ngpt-post-process,0,0,0,0,0,0,0,0\n",
        weights);
  };
  scratch.write("tiny_mbs2_tp2_algo0.csv", table(4));
  scratch.write("tiny_mbs1_tp1_algo0.csv", table(8));
  scratch.write("prim_tiny_all_gather_2gpus.csv", "data_size(MB),time(ms)\n4,1\n8,50\n");
  const Sets sets{"model={layers: 1, profile: {dir: " + scratch / "" + ", name: tiny}}",
                  "cluster={gpu: v100-32gb, nodes: 2, gpus_per_node: 2, spares: 1}",
                  "training.global_batch=4",
                  "layout={micro_batch: 2, zero: 1, stages: [{operators: 5, tp: 2, dp: 2}]}",
                  "layout.stages.0.operator_tp=[2, 2, 1, 2, 2]",
                  "policies=[vanilla]",
                  "events=[{at: 10s, fail: 1}]",
                  "until={time: 5min}"};
  const Step step = step_of(scenario_from(v100_yaml, sets));
  // One all-gather is in the backward pass before the operator, and one in the forward pass after it.
  CHECK(step.estimate.value == exactly(0.6 + 2 * 0.05));
  CHECK(step.memory[0].weights.value / mib == 4 + 8);
  CHECK(step.memory[0].reserved.value / mib == 30 + 50);
  CHECK(step_of(scenario_from(v100_yaml, sets + Sets{"model.profile.reserve=min"})).memory[0].reserved.value /
            mib ==
        50);
  // The spare needs 16 MiB of weights once, and half of the six times larger optimizer state.
  const job::Outcome run = run_of(scenario_from(v100_yaml, sets));
  CHECK(recoveries(run, state::Source::replica) == 1);
  CHECK(run.transfer_bytes.value / mib == exactly(16 + 6 * 16 / 2.0));
  CHECK_THROWS_WITH(scenario_from(v100_yaml, sets + Sets{"layout.stages.0.algorithms=[0, 1, 0, 0, 0]"}),
                    ContainsSubstring("tiny_mbs2_tp2_algo1.csv is missing"));
  CHECK_THROWS_WITH(scenario_from(v100_yaml, sets + Sets{"layout.stages.0.operator_tp=[2, 1]"}),
                    ContainsSubstring("has 2 values, and the stage has 5 operators"));
}

}  // namespace elsim::test
