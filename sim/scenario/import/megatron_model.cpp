// Converts Megatron's options into the `model` keys of a scenario.

#include <algorithm>
#include <map>
#include <regex>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/scenario/import/imports.hpp"
#include "sim/scenario/quantities.hpp"

namespace elsim::scenario {
namespace {

/// Imports the vocabulary size. Megatron takes it from the tokenizer, and pads it so that tp divides it.
void import_vocab(const Value& options, Fragment& scenario) {
  static const std::map<std::string, int> tokenizers{
      {"Llama2Tokenizer", 32000},  {"Llama3Tokenizer", 128256},     {"MixtralTokenizer", 32000},
      {"GPT2BPETokenizer", 50257}, {"DeepSeekV2Tokenizer", 102400}, {"DeepSeekV3Tokenizer", 129280}};
  if (options["padded_vocab_size"]) {
    scenario.copy("model.vocab", options["padded_vocab_size"]);
    return;
  }
  const auto tokenizer = tokenizers.find(options["tokenizer_type"].node().text);
  const std::int64_t vocab =
      count_or(options["vocab_size"], tokenizer != tokenizers.end() ? tokenizer->second : 0);
  const std::int64_t multiple = std::int64_t{count_or(options["make_vocab_size_divisible_by"], 0)} *
                                count_or(options["tensor_model_parallel_size"], 1);
  if (vocab > 0)
    scenario.set("model.vocab", multiple > 0 ? (vocab + multiple - 1) / multiple * multiple : vocab);
}

/// Returns the number of dense layers before the first expert layer. `moe_layer_freq` is 1, a list, or a
/// Python expression such as "([0]*3+[1]*58)".
int leading_dense_layers(const Value& frequency) {
  if (!frequency || frequency.node().text == "1") return 0;
  std::string pattern;
  if (frequency.node().is_list()) {
    for (const Value& item : frequency.items()) pattern += item.integer(0, 1) == 0 ? '0' : '1';
    if (std::ranges::is_sorted(pattern)) return static_cast<int>(std::ranges::count(pattern, '0'));
  } else {
    pattern = frequency.text().substr(0, 200);
    std::erase_if(pattern, [](char c) { return c == ' ' || c == '(' || c == ')'; });
    std::smatch match;
    if (std::regex_match(pattern, match, std::regex(R"((\[0\](\*(\d{1,4}))?\+)?\[1\]\*\d+)"))) {
      return match[3].matched ? std::stoi(match[3]) : static_cast<int>(match[1].matched);
    }
  }
  frequency.fail("dense layers can only come before all expert layers, as in ([0]*3+[1]*58)");
}

void import_moe(const Value& options, Fragment& scenario) {
  if (count_or(options["num_experts"], 0) == 0) return;
  const Value width = first_of(options, {"moe_ffn_hidden_size", "ffn_hidden_size"});
  const Value shared = options["moe_shared_expert_intermediate_size"];
  const int each = std::max(count_or(width, 1), 1);
  if (count_or(shared, 0) % each != 0) shared.fail("expected a multiple of an expert's {}", each);
  scenario.copy("model.moe.experts", options["num_experts"]);
  scenario.set("model.moe.top_k", count_or(options["moe_router_topk"], 2));
  scenario.copy("model.moe.expert_ffn", width);
  scenario.set("model.moe.shared_experts", count_or(shared, 0) / each);
  scenario.set("model.moe.dense_layers", leading_dense_layers(options["moe_layer_freq"]));
}

void import_heads(const Value& options, Fragment& scenario) {
  if (is_on(options["multi_latent_attention"])) {
    scenario.set("model.head_dim", count_or(options["qk_head_dim"], 128));
    scenario.copy("model.attention.latent.q_rank", options["q_lora_rank"]);
    scenario.set("model.attention.latent.kv_rank", count_or(options["kv_lora_rank"], 32));
    scenario.set("model.attention.latent.rope_dim", count_or(options["qk_pos_emb_head_dim"], 64));
    scenario.set("model.attention.latent.value_dim", count_or(options["v_head_dim"], 128));
    return;
  }
  if (flag_or(options["group_query_attention"], true))
    scenario.copy("model.kv_heads", options["num_query_groups"]);
  scenario.copy("model.head_dim", options["kv_channels"]);
  scenario.flag("model.qk_norm", is_on(options["qk_layernorm"]));
  if (const std::vector<Value> window = options["window_size"].items(); !window.empty()) {
    scenario.copy("model.attention.window", window.front());
    if (const Value skips = options["window_attn_skip_freq"]; parse_number(skips.node().text))
      scenario.copy("model.attention.global_every", skips);
  }
}

}  // namespace

void import_megatron_model(const Value& options, Fragment& scenario) {
  scenario.copy("model.layers", options["num_layers"]);
  scenario.copy("model.hidden", options["hidden_size"]);
  scenario.copy("model.heads", options["num_attention_heads"]);
  const bool gated = is_on(options["swiglu"]);
  // By default a gated MLP gets the width at which it has as many parameters as a plain MLP, rounded down to
  // a multiple of 64.
  const std::int64_t usual = std::int64_t{count_or(options["hidden_size"], 0)} * (gated ? 8 : 12) / 3;
  scenario.set("model.ffn", gated ? usual / 64 * 64 : usual);
  scenario.copy("model.ffn", options["ffn_hidden_size"]);
  scenario.flag("model.gated_mlp", gated || is_on(options["quick_geglu"]));
  scenario.flag("model.tied_embeddings", !is_on(options["untie_embeddings_and_output_weights"]));
  scenario.flag("model.dropout", options["hidden_dropout"].otherwise("0.1").number(0, 1) > 0);
  const bool learned =
      options["position_embedding_type"].otherwise("learned_absolute").text() == "learned_absolute";
  if (learned && !is_on(options["use_rotary_position_embeddings"]))
    scenario.copy("model.positions", options["max_position_embeddings"]);

  Keys biases;
  if (flag_or(options["add_bias_linear"], !is_on(options["disable_bias_linear"])))
    biases = {"qkv", "output", "mlp"};
  if (biases.empty() && is_on(options["add_qkv_bias"])) biases = {"qkv"};
  if (options["normalization"].otherwise("LayerNorm").text() == "LayerNorm") biases.emplace_back("norms");
  scenario.set("model.biases", fmt::format("[{}]", fmt::join(biases, ", ")));
  import_vocab(options, scenario);
  import_heads(options, scenario);
  import_moe(options, scenario);
}

}  // namespace elsim::scenario
