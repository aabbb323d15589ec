// Converts a Hugging Face config.json into the `model` keys of a scenario.

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/scenario/import/imports.hpp"

namespace elsim::scenario {
namespace {

const Keys expert_counts{"num_local_experts", "n_routed_experts", "num_experts"};

/// The properties that an architecture's code fixes and that its config.json does not state.
struct Architecture {
  bool gated = true;
  bool tied = false;
  Keys biases;
  bool qk_norm = false;
  int norms = 2;
  int global_every = 0;
  bool learned_positions = false;
  Keys needs;  // Keys that the config must contain, because elsim has no default for them. They may be null.
};

const Keys all_biases{"qkv", "output", "mlp", "norms"};
const std::map<std::string, Architecture> architectures{
    {"llama", {}},
    {"mistral", {}},
    {"mixtral", {.needs = {"num_local_experts"}}},
    {"deepseek_v2", {.needs = {"n_routed_experts", "moe_intermediate_size", "kv_lora_rank"}}},
    {"deepseek_v3", {.needs = {"n_routed_experts", "moe_intermediate_size", "kv_lora_rank"}}},
    {"qwen2", {.biases = {"qkv"}}},
    {"qwen3", {.qk_norm = true}},
    {"qwen3_moe", {.qk_norm = true, .needs = {"num_experts", "moe_intermediate_size"}}},
    {"gemma", {.tied = true}},
    {"gemma2", {.tied = true, .norms = 4, .global_every = 2}},
    {"gpt2", {.gated = false, .tied = true, .biases = all_biases, .learned_positions = true}},
    {"gpt_neox", {.gated = false, .biases = all_biases}}};

Architecture architecture_of(const Value& config, const std::string& file, std::vector<std::string>& notes) {
  const std::string type = config["model_type"].otherwise("unnamed").text();
  if (const auto known = architectures.find(type); known != architectures.end()) return known->second;
  const std::string activation =
      first_of(config, {"hidden_act", "hidden_activation", "activation_function"}).otherwise("silu").text();
  const bool gated = activation == "silu" || activation == "swish" || activation.ends_with("glu");
  notes.push_back(
      fmt::format("{}: the architecture '{}' is unknown, so it is read from its common keys, with a {} MLP; "
                  "check the parameter count",
                  file, type, gated ? "gated" : "plain"));
  return {.gated = gated};
}

Value required_count(const Value& config, const Keys& keys) {
  Value value = first_of(config, keys);
  value.count(1 << 30);
  return value;
}

void import_attention(const Value& config, const Architecture& architecture, Fragment& model) {
  if (config["kv_lora_rank"]) {
    model.copy("model.head_dim", config["qk_nope_head_dim"]);
    model.copy("model.attention.latent.q_rank", config["q_lora_rank"]);
    model.copy("model.attention.latent.kv_rank", config["kv_lora_rank"]);
    model.copy("model.attention.latent.rope_dim", config["qk_rope_head_dim"]);
    model.copy("model.attention.latent.value_dim", config["v_head_dim"]);
    return;
  }
  model.copy("model.kv_heads", first_of(config, {"num_key_value_heads", "num_kv_heads"}));
  model.copy("model.head_dim", config["head_dim"]);
  if (!config["sliding_window"] || !flag_or(config["use_sliding_window"], true)) return;
  model.copy("model.attention.window", config["sliding_window"]);
  const std::vector<Value> types = config["layer_types"].items();
  const auto global = std::ranges::find(types, "full_attention", &Value::text);
  model.set("model.attention.global_every",
            global != types.end() ? global - types.begin() + 1
                                  : count_or(config["sliding_window_pattern"], architecture.global_every));
}

void import_experts(const Value& config, Fragment& model) {
  const Value experts = first_of(config, expert_counts);
  if (count_or(experts, 0) <= 1) return;
  for (const char* key : {"moe_layer_freq", "decoder_sparse_step"}) {
    if (count_or(config[key], 1) != 1)
      config[key].fail("dense layers can only come before all expert layers");
  }
  const std::vector<Value> dense = config["mlp_only_layers"].items();
  for (int layer = 0; layer < std::ssize(dense); ++layer) {
    if (count_or(dense[layer], 0) != layer)
      config["mlp_only_layers"].fail("dense layers can only come before all expert layers");
  }
  model.copy("model.moe.experts", experts);
  model.copy("model.moe.top_k", required_count(config, {"num_experts_per_tok"}));
  model.copy("model.moe.expert_ffn", config["moe_intermediate_size"]);
  model.set("model.moe.dense_layers",
            count_or(config["first_k_dense_replace"], static_cast<int>(dense.size())));
  const int shared = count_or(config["shared_expert_intermediate_size"], 0) /
                     std::max(count_or(config["moe_intermediate_size"], 1), 1);
  model.set("model.moe.shared_experts",
            count_or(first_of(config, {"n_shared_experts", "num_shared_experts"}), shared));
}

}  // namespace

Fragment import_hugging_face(const std::filesystem::path& file, std::vector<std::string>& notes) {
  const Value whole(load_json(std::filesystem::is_directory(file) ? file / "config.json" : file));
  const Value config = whole["text_config"] ? whole["text_config"] : whole;
  const Architecture architecture = architecture_of(config, file.filename(), notes);

  for (const std::string& key : architecture.needs) {
    const bool under_another_name = key.ends_with("experts") && first_of(config, expert_counts);
    if (config.node().find(key) == nullptr && !under_another_name) required_count(config, {key});
  }

  Fragment model(config.node().origin);
  model.copy("model.layers",
             required_count(config, {"num_hidden_layers", "n_layer", "n_layers", "num_layers"}));
  model.copy("model.hidden", required_count(config, {"hidden_size", "n_embd", "d_model"}));
  model.copy("model.heads", required_count(config, {"num_attention_heads", "n_head", "n_heads"}));
  model.copy("model.vocab", required_count(config, {"vocab_size"}));
  model.copy("model.ffn", first_of(config, {"intermediate_size", "n_inner", "ffn_dim", "ffn_hidden_size"}));
  model.flag("model.gated_mlp", architecture.gated);
  model.flag("model.tied_embeddings", flag_or(config["tie_word_embeddings"], architecture.tied));
  model.flag("model.qk_norm", architecture.qk_norm);
  model.set("model.norms", architecture.norms);
  model.flag("model.dropout",
             first_of(config, {"resid_pdrop", "hidden_dropout"}).otherwise("0").number(0, 1) > 0);
  if (architecture.learned_positions)
    model.copy("model.positions", required_count(config, {"n_positions", "max_position_embeddings"}));

  Keys biases = architecture.biases;
  if (config["attention_bias"] && config["model_type"].node().text != "qwen2") {
    std::erase_if(biases, [](const std::string& bias) { return bias == "qkv" || bias == "output"; });
    if (config["attention_bias"].boolean()) biases.insert(biases.end(), {"qkv", "output"});
  }
  if (is_on(config["mlp_bias"])) biases.emplace_back("mlp");
  model.set("model.biases", fmt::format("[{}]", fmt::join(biases, ", ")));
  import_attention(config, architecture, model);
  import_experts(config, model);
  return model;
}

}  // namespace elsim::scenario
