#include <algorithm>
#include <string>

#include "sim/model/analytic.hpp"
#include "sim/model/stated.hpp"
#include "sim/scenario/import/imports.hpp"
#include "sim/scenario/presets.hpp"
#include "sim/scenario/sections.hpp"

namespace elsim::scenario {
namespace {

constexpr int widest = 1 << 22;

const Choices<bool Transformer::*> bias_words{{"qkv", &Transformer::qkv_bias},
                                              {"output", &Transformer::output_bias},
                                              {"mlp", &Transformer::mlp_bias},
                                              {"norms", &Transformer::norm_bias}};

void read_attention(const Value& section, Transformer& shape) {
  if (section["window"]) {
    shape.window = read_size(section["window"], longest_sequence);
    shape.global_every = section["global_every"].count(0, widest);
  } else if (section["global_every"]) {
    section["global_every"].fail("needs a window for the other layers");
  }
  shape.attention_gate = section["gate"].boolean();
  const Value latent = section["latent"];
  if (!latent) return;
  if (shape.kv_heads != shape.heads)
    latent.fail("gives each head its own keys and values; leave kv_heads out");
  shape.latent = {latent["q_rank"].count(0, widest), latent["kv_rank"].count(widest),
                  latent["rope_dim"].count(0, widest),
                  latent["value_dim"].otherwise(shape.head_dim).count(widest)};
}

Moe read_moe(const Value& section, const Transformer& shape) {
  if (!section) return {};
  const int experts = section["experts"].count(1 << 16);
  return {experts, section["top_k"].count(experts), section["expert_ffn"].otherwise(shape.ffn).count(widest),
          section["shared_experts"].count(0, 256), section["dense_layers"].count(0, shape.layers - 1)};
}

Transformer read_transformer(const Value& section) {
  Transformer shape;
  shape.layers = section["layers"].count(most_layers);
  shape.hidden = section["hidden"].count(widest / 4);
  shape.heads = section["heads"].count(1 << 16);
  shape.kv_heads = section["kv_heads"].otherwise(shape.heads).count(shape.heads);
  if (shape.heads % shape.kv_heads != 0)
    section["kv_heads"].fail("{} does not divide the {} heads", shape.kv_heads, shape.heads);
  if (!section["head_dim"] && shape.hidden % shape.heads != 0) {
    section["heads"].fail("{} does not divide hidden {}; change one, or give head_dim", shape.heads,
                          shape.hidden);
  }
  shape.head_dim = section["head_dim"].otherwise(shape.hidden / shape.heads).count(widest);
  shape.ffn = section["ffn"].otherwise(4 * shape.hidden).count(widest);
  shape.vocab = read_size(section["vocab"], widest);
  shape.gated_mlp = section["gated_mlp"].boolean();
  shape.tied_embeddings = section["tied_embeddings"].boolean();
  read_attention(section["attention"], shape);
  shape.moe = read_moe(section["moe"], shape);
  shape.dropout = section["dropout"].otherwise(shape.gated_mlp ? "false" : "true").boolean();
  shape.positions = section["positions"].count(0, longest_sequence);
  shape.norms = section["norms"].count(0, 16);
  shape.mtp = section["mtp"].count(0, 16);
  shape.qk_norm = section["qk_norm"].boolean();
  for (const Value& item : section["biases"].items()) shape.*item.choice(bias_words) = true;
  return shape;
}

StatedLayer read_stated_layer(const Value& section) {
  return {section["forward"].time(Zero::refused), section["backward"].time(),
          section["params"].number(0, 1e13), section["output"].bytes(Zero::allowed)};
}

/// For a model whose costs all come from `key`, refuses any other key but `layers`.
void refuse_beside(const Value& section, const std::string& key) {
  for (const Node& entry : section.node().children) {
    if (entry.key != "layers" && entry.key != key)
      section[entry.key].fail("has no effect beside {}; keep one of the two", key);
  }
}

}  // namespace

Key model_key() {
  const Format latent{{"q_rank", Format::count, "0", "The rank of the queries' compression, or 0 for none."},
                      {"kv_rank", Format::count, required, "The rank of the compression of keys and values."},
                      {"rope_dim", Format::count, "0",
                       "The part of a key that has rotary positions; `head_dim` is the rest."},
                      {"value_dim", Format::count, derived("`head_dim`"), "The size of a head's values."}};
  const Format attention{
      {"window", Format::count, unset, "A sliding window, in tokens."},
      {"global_every", Format::count, "0", "With a window, every n-th layer still sees the whole sequence."},
      {"gate", Format::boolean, "false",
       "Whether a projection of the layer's input gates the attention's output.", Affects::inherited, true},
      {"latent", latent, unset, "Multi-head latent attention."}};
  const Format moe{{"experts", Format::count, required, "The routed experts in a layer."},
                   {"top_k", Format::count, required, "The experts that each token is routed to."},
                   {"expert_ffn", Format::count, derived("`ffn`"), "The inner size of one expert."},
                   {"shared_experts", Format::count, "0", "The experts that every token passes through."},
                   {"dense_layers", Format::count, "0", "How many of the first layers have no experts."}};
  const Format per_layer{{"forward", Format::time, required, "The time of a forward pass."},
                         {"backward", Format::time, required, "The time of a backward pass."},
                         {"params", Format::number, required, "The parameters of a layer."},
                         {"output", Format::size, required,
                          "The output of a layer, which it keeps for each sequence in flight."}};
  const Format profile{
      {"dir", Format::text, required, "The folder that holds the profile."},
      {"name", Format::text, required, "The model's name in the profile's file names."},
      {"reserve", words(Keys{"max", "min"}), "max",
       "`max` reserves the sum of the largest forward and backward reserves, and `min` only the "
       "larger of the two.",
       Affects::inherited, true}};
  const Format model{
      {"like", preset_names(Presets::models), unset, "The preset that the other keys change."},
      {"layers", Format::count, required, "The number of transformer layers."},
      {"hidden", Format::count, required, "The hidden size."},
      {"heads", Format::count, required, "The attention heads."},
      {"kv_heads", Format::count, derived("`heads`"),
       "The key and value heads; grouped-query attention has fewer."},
      {"head_dim", Format::count, derived("`hidden / heads`"), "The size of a head."},
      {"ffn", Format::count, derived("`4 x hidden`"), "The inner size of the MLP."},
      {"vocab", Format::count, required, "The size of the vocabulary."},
      {"gated_mlp", Format::boolean, "true", "Whether the MLP has a gate, as with SwiGLU."},
      {"tied_embeddings", Format::boolean, "false", "Whether the head shares the embedding's weights."},
      {"attention", attention, unset, "Attention other than full causal attention."},
      {"moe", moe, unset, "A mixture of experts."},
      {"mtp", Format::count, "0",
       "The layers for multi-token prediction. Each is like the last layer, and runs the head again.",
       Affects::inherited, true},
      {"dropout", Format::boolean, derived("true unless gated"),
       "Whether there is dropout, whose masks take memory and time."},
      {"positions", Format::count, "0", "The number of learned position embeddings."},
      {"norms", Format::count, "2", "The norms in a layer."},
      {"qk_norm", Format::boolean, "false", "Whether queries and keys are normalized."},
      {"biases", list(words(bias_words)), unset, "The parts that have biases."},
      {"per_layer", per_layer, unset,
       "Your own figures for one sequence at tp 1, in place of the dimensions. Nothing is added to them: no "
       "embedding, update time or reserved memory."},
      {"profile", profile, unset,
       "[Aceso's measurements](your-files.md#aceso) of each operator, in place of the dimensions."},
      {"hf_config", Format::text, unset,
       "A Hugging Face `config.json` to [read the model from](your-files.md)."},
      {"megatron_config", Format::text, unset,
       "A Megatron or Primus YAML file to [read the job from](your-files.md)."}};
  return {"model", either(preset_names(Presets::models), model), required,
          "The [model](#model), as a preset or a map."};
}

std::shared_ptr<const Model> read_model(const Value& given, const Workload& workload,
                                        const Calibration& calibration, std::vector<std::string>& notes) {
  if (!given) given.fail("missing; expected a preset such as llama-2-7b, or a map of dimensions");
  const Value section = with_preset(Presets::models, given);

  const Training& training = workload.training;
  const Gpu& gpu = workload.cluster.gpu;
  if (section["per_layer"]) {
    refuse_beside(section, "per_layer");
    const int layers = section["layers"].count(most_layers);
    return stated_model(layers, read_stated_layer(section["per_layer"]), training.seq_len, gpu);
  }
  if (section["profile"]) {
    refuse_beside(section, "profile");
    return profiled_model(read_aceso_profile(section, workload), training.seq_len, gpu);
  }
  std::ranges::copy(calibration.notes(training), std::back_inserter(notes));
  // The resolved scenario keeps only the name of a plain preset, and not its dimensions.
  const bool named = !given.node().is_map();
  if (named) given.text();
  return analytic_model(read_transformer(named ? section.unrecorded() : section), training, gpu,
                        calibration.efficiency(training));
}

}  // namespace elsim::scenario
