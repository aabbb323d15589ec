// Converts Megatron's options into the `training` and `layout` keys of a scenario. megatron_model.cpp
// converts those for `model`.

#include <algorithm>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/scenario/import/imports.hpp"
#include "sim/scenario/quantities.hpp"

namespace elsim::scenario {
namespace {

/// Returns whether the options describe a training run. If they describe only a model, an omitted option does
/// not imply Megatron's default.
bool describes_a_run(const Value& options) {
  return static_cast<bool>(
      first_of(options, {"tensor_model_parallel_size", "pipeline_model_parallel_size",
                         "expert_model_parallel_size", "context_parallel_size", "micro_batch_size"}));
}

int zero_stage(const Value& options) {
  if (is_on(options["use_torch_fsdp2"])) return 3;
  if (is_on(options["use_megatron_fsdp"]) || is_on(options["use_custom_fsdp"])) {
    const Value strategy = options["data_parallel_sharding_strategy"].otherwise("optim_grads_params");
    return static_cast<int>(strategy.word({"no_shard", "optim", "optim_grads", "optim_grads_params"}));
  }
  return is_on(options["use_distributed_optimizer"]) ? 1 : 0;
}

/// Returns elsim's name for a data type, written either as on the command line ("bf16") or as in a dump of
/// the arguments ("torch.bfloat16").
std::string type_of(const Value& option) {
  static const Choices<std::string> types{
      {"fp32", "fp32"}, {"torch.float32", "fp32"}, {"bf16", "bf16"}, {"torch.bfloat16", "bf16"},
      {"fp16", "fp16"}, {"torch.float16", "fp16"}, {"fp8", "fp8"},   {"torch.uint8", "fp8"}};
  return option.otherwise("fp32").choice(types);
}

void import_state(const Value& options, Fragment& scenario) {
  const auto is_narrow = [&](const char* key) { return type_of(options[key]) != "fp32"; };
  const std::string m = type_of(options["exp_avg_dtype"]);
  const std::string v = type_of(options["exp_avg_sq_dtype"]);
  scenario.copy(m == "fp32" && v == "fp32" ? "training.optimizer" : "training.optimizer.kind",
                options["optimizer"]);
  if (m != "fp32") scenario.set("training.optimizer.m", m);
  if (v != "fp32") scenario.set("training.optimizer.v", v);
  if (is_narrow("main_params_dtype")) scenario.set("training.bytes_per_param.master", 2);
  // With bf16, Megatron accumulates gradients in fp32 unless an option says otherwise.
  const bool asked = is_on(options["accumulate_allreduce_grads_in_fp32"]);
  const bool implied = is_on(options["bf16"]) && !is_narrow("main_grads_dtype");
  if ((asked || implied) && !is_on(options["grad_reduce_in_bf16"]))
    scenario.set("training.bytes_per_param.gradients", 4);
}

/// Transformer Engine chooses its own kernels, whatever `use_flash_attn` says.
void import_attention(const Value& options, Fragment& scenario) {
  const std::string name = options["attention_backend"].otherwise("auto").text();
  if (name != "auto" || options["transformer_impl"].node().text == "transformer_engine") {
    scenario.flag("training.flash_attention", name != "unfused" && name != "local");
  } else {
    scenario.copy("training.flash_attention", options["use_flash_attn"]);
  }
}

void import_training(const Value& options, Fragment& scenario) {
  scenario.copy("training.seq_len", options["seq_length"]);
  scenario.copy("training.global_batch", options["global_batch_size"]);
  if (is_on(options["fp16"])) scenario.set("training.precision", "fp16");
  const Value fp8 = first_of(options, {"fp8", "fp8_format"});
  if (fp8 && fp8.text() != "false") scenario.set("training.precision", "fp8");
  import_state(options, scenario);
  import_attention(options, scenario);
  const auto overlap = [&](const char* path, const Value& flag) {
    scenario.copy(path, describes_a_run(options) ? flag.otherwise("false") : flag);
  };
  if (zero_stage(options) < 2) overlap("training.overlap.dp", options["overlap_grad_reduce"]);
  overlap("training.overlap.tp", options["tp_comm_overlap"]);
}

void import_chunks(const Value& options, Fragment& scenario, std::vector<std::string>& notes) {
  scenario.copy("layout.chunks", first_of(options, {"num_virtual_stages_per_pipeline_rank",
                                                    "virtual_pipeline_model_parallel_size"}));
  const int each = count_or(options["num_layers_per_virtual_pipeline_stage"], 0);
  if (each == 0) return;
  int layers = count_or(options["num_layers"], 0);
  for (const char* key : {"account_for_embedding_in_pipeline_split", "account_for_loss_in_pipeline_split"})
    layers += flag_or(options[key], false) ? 1 : 0;
  const int stages = std::max(count_or(options["pipeline_model_parallel_size"], 1), 1);
  if (layers % stages != 0 || layers / stages % each != 0) {
    notes.push_back(
        fmt::format("{}: {} layers on {} stages make no whole number of chunks of {}, so it is rounded",
                    options["num_layers_per_virtual_pipeline_stage"].node().origin, layers, stages, each));
  }
  scenario.set("layout.chunks", std::max(layers / stages / each, 1));
}

void import_layout(const Value& options, Fragment& scenario, std::vector<std::string>& notes) {
  if (!describes_a_run(options)) return;
  scenario.copy("layout.tp", options["tensor_model_parallel_size"].otherwise("1"));
  scenario.copy("layout.pp", options["pipeline_model_parallel_size"].otherwise("1"));
  scenario.copy("layout.cp", options["context_parallel_size"]);
  if (count_or(options["num_experts"], 0) > 0)
    scenario.copy("layout.ep", options["expert_model_parallel_size"]);
  scenario.copy("layout.micro_batch", options["micro_batch_size"]);
  scenario.flag("layout.sequence_parallel", is_on(options["sequence_parallel"]));
  scenario.copy("layout.recompute", options["recompute_granularity"]);
  if (is_on(options["recompute_activations"])) scenario.set("layout.recompute", "selective");
  scenario.set("layout.zero", zero_stage(options));
  if (is_on(options["use_tp_pp_dp_mapping"])) scenario.set("layout.order", "[tp, cp, pp, dp]");
  import_chunks(options, scenario, notes);
}

/// Returns whether the option is set to something other than off or `simulated`, the value that elsim
/// assumes.
bool departs_from(const Value& option, const std::string& simulated) {
  const Node& node = option.node();
  if (node.is_list())
    return std::ranges::any_of(node.children, [&](const Node& item) { return item.text != simulated; });
  const Keys off{"", "0", "0.0", "false", "none", simulated};
  return std::ranges::none_of(off, [&](const std::string& word) { return boost::iequals(node.text, word); });
}

/// Adds a note that lists the options which affect the step but which elsim does not simulate.
void note_ignored(const Value& options, const std::string& file, std::vector<std::string>& notes) {
  Keys ignored;
  const auto check = [&](const char* key, const std::string& simulated) {
    if (departs_from(options[key], simulated)) ignored.emplace_back(key);
  };
  for (const char* key :
       {"mtp_num_layers", "decoder_first_pipeline_num_layers", "decoder_last_pipeline_num_layers",
        "pipeline_model_parallel_layout", "recompute_layer_ids", "optimizer_cpu_offload",
        "cpu_offloading_num_layers", "fine_grained_activation_offloading", "overlap_moe_expert_parallel_comm",
        "fp4", "fp4_format", "is_hybrid_model", "hybrid_override_pattern", "linear_attention_type"})
    check(key, "");
  check("model_type", "gpt");
  check("recompute_method", "uniform");
  check("recompute_modules", "core_attn");
  check("num_distributed_optimizer_instances", "1");
  check("expert_tensor_parallel_size", std::to_string(count_or(options["tensor_model_parallel_size"], 1)));
  if (!parse_number(options["window_attn_skip_freq"].node().text)) check("window_attn_skip_freq", "");
  if (!ignored.empty()) notes.push_back(fmt::format("{}: not simulated: {}", file, fmt::join(ignored, ", ")));
}

}  // namespace

Fragment import_megatron(const std::filesystem::path& file, std::vector<std::string>& notes) {
  const Value options(load_megatron_options(file, notes));
  for (const char* key : {"num_layers", "hidden_size", "num_attention_heads"}) options[key].count(1 << 30);
  Fragment scenario(options.node().origin);
  import_megatron_model(options, scenario);
  import_training(options, scenario);
  import_layout(options, scenario, notes);
  note_ignored(options, file.filename(), notes);
  return scenario;
}

}  // namespace elsim::scenario
