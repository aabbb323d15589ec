#include <cstdlib>

#include "support/console.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {
namespace {

const char* const llama_options = R"(num_layers: 32
hidden_size: 4096
ffn_hidden_size: 11008
num_attention_heads: 32
swiglu: true
untie_embeddings_and_output_weights: true
add_bias_linear: false
normalization: RMSNorm
position_embedding_type: rope
vocab_size: 32000
)";

scenario::Scenario from_megatron(const std::string& file, const Sets& sets = {}) {
  return scenario_from("{cluster: h100-64}", Sets{"model.megatron_config=" + file} + sets);
}

}  // namespace

TEST_CASE("Flat Megatron options give the model, training and layout, unless the scenario does", "[import]") {
  const Scratch scratch;
  const std::string file =
      scratch.write("flat.yaml", std::string(llama_options) +
                                     "--tensor-model-parallel-size: 2\npipeline-model-parallel-size: "
                                     "4\nnum_layers_per_virtual_pipeline_stage: 4\n"
                                     "use_distributed_optimizer: true\nglobal_batch_size: "
                                     "128\nmicro_batch_size: 2\nseq_length: 2048\nlr: 3e-4\n");
  const scenario::Scenario scenario = from_megatron(file, {"training.seq_len=1024"});
  CHECK(scenario.job.workload.model->params() == 6'738'415'616);
  CHECK(to_text(*scenario.job.layout) == "tp 2 x pp 4 x dp 8");
  CHECK(scenario.job.options.chunks == 2);
  CHECK(scenario.job.options.zero == 1);
  CHECK(scenario.job.layout->microbatches() == 8);
  CHECK(scenario.job.workload.training.seq_len == 1024);
}

TEST_CASE("Megatron options and their defaults mean the same as in Megatron", "[import]") {
  const auto [options, key, value] = GENERATE(table<std::string, std::string, std::string>({
      {"", "training.overlap.dp", "false"},
      {"", "training.overlap.tp", "false"},
      {"overlap_grad_reduce: true", "training.overlap.dp", "true"},
      {"bf16: true", "training.bytes_per_param.gradients", "4"},
      {"bf16: true\ngrad_reduce_in_bf16: true", "training.bytes_per_param.gradients", "2"},
      {"fp16: true\naccumulate_allreduce_grads_in_fp32: true", "training.bytes_per_param.gradients", "4"},
      {"exp_avg_dtype: bf16\nexp_avg_sq_dtype: fp32", "training.bytes_per_param.moments", "6"},
      {"main_params_dtype: torch.float32", "training.bytes_per_param.master", "4"},
      {"use_megatron_fsdp: true\ndata_parallel_sharding_strategy: optim_grads", "layout.zero", "2"},
      {"use_flash_attn: false", "training.flash_attention", "false"},
      {"use_flash_attn: false\ntransformer_impl: transformer_engine", "training.flash_attention", "true"},
      {"attention_backend: unfused", "training.flash_attention", "false"},
      {"window_size: [128, 0]\nwindow_attn_skip_freq: 2", "model.attention.global_every", "2"},
      {"use_tp_pp_dp_mapping: true", "layout.order.#2", "pp"},
      {"num_layers_per_virtual_pipeline_stage: 1\naccount_for_embedding_in_pipeline_split: true\n"
       "account_for_loss_in_pipeline_split: true",
       "layout.chunks", "17"},
  }));
  CAPTURE(options);
  const Scratch scratch;
  const scenario::Scenario scenario = from_megatron(
      scratch.write("flat.yaml", std::string(llama_options) + "pipeline_model_parallel_size: 2\n" + options));
  CHECK(scenario.resolved.text_of(key).value() == value);
  CHECK(scenario.notes.empty());
}

TEST_CASE("Megatron options that are enabled but not simulated are listed in a note", "[import]") {
  const Scratch scratch;
  const scenario::Scenario scenario = from_megatron(
      scratch.write("flat.yaml", std::string(llama_options) +
                                     "model_type: mamba\nsomething_new: 2\nfp4: null\nlr: 1e-4\n"
                                     "is_hybrid_model: false\nrecompute_modules: [shared_experts]\n"));
  CHECK(scenario.notes == Sets{"flat.yaml: not simulated: something_new, model_type, recompute_modules"});
  const Reply reply = elsim({"step", source_file("tests/fixtures/layouts/ignored_options.yaml"), "--json"});
  for (const char* option : {"overlap_param_gather", "cp_comm_type", "moe_expert_capacity_factor",
                             "moe_layer_recompute", "attention_output_gate"})
    CHECK_THAT(reply.err, ContainsSubstring(option));
  CHECK_THAT(plain({"layout={tp: 2, sequence_parallel: false}", "training.framework=fsdp",
                    "training.overlap.tp=true"})
                 .notes.back(),
             ContainsSubstring("no effect without layout.sequence_parallel"));
}

TEST_CASE("A Primus file takes its model's bases, then its overrides, with variables filled in", "[import]") {
  const Scratch scratch;
  scratch.write("primus/configs/models/megatron/base.yaml", llama_options);
  scratch.write(
      "primus/configs/models/megatron/moe.yaml",
      "bases: [base.yaml]\nnum_experts: 8\nmoe_router_topk: 2\nffn_hidden_size: 14336\nnum_query_groups: 8\n"
      "moe_layer_freq: ([0]*1+[1]*31)\n");
  const std::string file = scratch.write("examples/pretrain.yaml", R"(modules:
  pre_trainer:
    framework: megatron
    model: ${ELSIM_TEST_MODEL:moe}.yaml
    overrides:
      moe_layer_freq: 1
      expert_model_parallel_size: ${ELSIM_TEST_EP:4}
      data_path: ${ELSIM_TEST_UNSET}
)");
  CHECK(from_megatron(file).job.workload.model->params() == 46'702'792'704);
  CHECK(from_megatron(file).job.layout->ep == 4);
  setenv("ELSIM_TEST_EP", "8", 1);
  CHECK(from_megatron(file).job.layout->ep == 8);
  unsetenv("ELSIM_TEST_EP");
}

TEST_CASE("Missing or circular bases are an error", "[import]") {
  const Scratch scratch;
  CHECK_THROWS_WITH(from_megatron(scratch.write("a.yaml", "bases: [a.yaml]")), ContainsSubstring("circle"));
  CHECK_THROWS_WITH(from_megatron(scratch.write("b.yaml", "bases: [c.yaml]")),
                    ContainsSubstring("b.yaml:1: bases.0: c.yaml is neither"));
}

}  // namespace elsim::test
