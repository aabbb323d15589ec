#include <algorithm>
#include <string>

#include <fmt/format.h>

#include "sim/model/analytic.hpp"
#include "sim/model/stated.hpp"
#include "sim/scenario/import/aceso.hpp"
#include "sim/scenario/sections.hpp"

namespace elsim::scenario {
namespace {

constexpr int widest = 1 << 22;

int read_or(const Value& value, int usual, int least = 1, int most = widest) {
  return static_cast<int>(value.otherwise(std::to_string(usual)).integer(least, most));
}

void read_attention(const Value& section, Transformer& shape) {
  section.allow({"window", "global_every", "latent"});
  if (section["window"]) {
    shape.window = read_size(section["window"], longest_sequence);
    shape.global_every = read_or(section["global_every"], 0, 0);
  } else if (section["global_every"]) {
    section["global_every"].fail("needs a window for the other layers");
  }
  const Value latent = section["latent"].allow({"q_rank", "kv_rank", "rope_dim", "value_dim"});
  if (!latent) return;
  if (shape.kv_heads != shape.heads)
    latent.fail("gives each head its own keys and values; leave kv_heads out");
  shape.latent = {read_or(latent["q_rank"], 0, 0), latent["kv_rank"].count(widest),
                  read_or(latent["rope_dim"], 0, 0), read_or(latent["value_dim"], shape.head_dim)};
}

Moe read_moe(const Value& section, const Transformer& shape) {
  section.allow({"experts", "top_k", "expert_ffn", "shared_experts", "dense_layers"});
  if (!section) return {};
  const int experts = section["experts"].count(1 << 16);
  return {experts, section["top_k"].count(experts), read_or(section["expert_ffn"], shape.ffn),
          read_or(section["shared_experts"], 0, 0, 256),
          read_or(section["dense_layers"], 0, 0, shape.layers - 1)};
}

void read_details(const Value& section, Transformer& shape) {
  shape.dropout = section["dropout"].otherwise(shape.gated_mlp ? "false" : "true").boolean();
  shape.positions = read_or(section["positions"], 0, 0, 1 << 26);
  shape.norms = read_or(section["norms"], 2, 0, 16);
  shape.qk_norm = section["qk_norm"].otherwise("false").boolean();
  for (const Value& item : section["biases"].items()) {
    shape.*item.choice<bool Transformer::*>({{"qkv", &Transformer::qkv_bias},
                                             {"output", &Transformer::output_bias},
                                             {"mlp", &Transformer::mlp_bias},
                                             {"norms", &Transformer::norm_bias}}) = true;
  }
}

Transformer read_transformer(const Value& section) {
  Transformer shape;
  shape.layers = section["layers"].count(most_layers);
  shape.hidden = section["hidden"].count(widest / 4);
  shape.heads = section["heads"].count(1 << 16);
  shape.kv_heads = read_or(section["kv_heads"], shape.heads, 1, shape.heads);
  if (shape.heads % shape.kv_heads != 0)
    section["kv_heads"].fail(fmt::format("{} does not divide the {} heads", shape.kv_heads, shape.heads));
  if (!section["head_dim"] && shape.hidden % shape.heads != 0) {
    section["heads"].fail(
        fmt::format("{} does not divide hidden {}; change one, or give head_dim", shape.heads, shape.hidden));
  }
  shape.head_dim = read_or(section["head_dim"], shape.hidden / shape.heads);
  shape.ffn = read_or(section["ffn"], 4 * shape.hidden);
  shape.vocab = read_size(section["vocab"], widest);
  shape.gated_mlp = section["gated_mlp"].otherwise("true").boolean();
  shape.tied_embeddings = section["tied_embeddings"].otherwise("false").boolean();
  read_attention(section["attention"], shape);
  shape.moe = read_moe(section["moe"], shape);
  read_details(section, shape);
  return shape;
}

StatedLayer read_stated_layer(const Value& section) {
  section.allow({"forward", "backward", "params", "output"});
  return {section["forward"].time(Zero::refused), section["backward"].time(),
          section["params"].number(0, 1e13), section["output"].bytes(Zero::allowed)};
}

/// The layers of a model whose costs all come from one key.
int layers_beside(const Value& section, const std::string& key) {
  for (const Node& entry : section.node().children) {
    if (entry.key != "layers" && entry.key != key)
      section[entry.key].fail(fmt::format("has no effect beside {}; keep one of the two", key));
  }
  return section["layers"].count(most_layers);
}

}  // namespace

std::shared_ptr<const Model> read_model(const Value& given, const Workload& workload,
                                        const Calibration& calibration, std::vector<std::string>& notes) {
  if (!given) given.fail("missing; expected a preset such as llama-2-7b, or a map of dimensions");
  const Value section = with_preset(Presets::models, given);
  section.allow({"like",    "layers",    "hidden",         "heads",           "kv_heads",  "head_dim",
                 "ffn",     "vocab",     "gated_mlp",      "tied_embeddings", "attention", "moe",
                 "dropout", "positions", "norms",          "qk_norm",         "biases",    "per_layer",
                 "profile", "hf_config", "megatron_config"});
  const Training& training = workload.training;
  const Gpu& gpu = workload.cluster.gpu;
  if (section["per_layer"]) {
    const int layers = layers_beside(section, "per_layer");
    return stated_model(layers, read_stated_layer(section["per_layer"]), training.seq_len, gpu);
  }
  if (section["profile"]) {
    const int layers = layers_beside(section, "profile");
    return profiled_model(layers, read_aceso_profile(section["profile"]), training.seq_len, gpu);
  }
  std::ranges::copy(calibration.notes(training), std::back_inserter(notes));
  // A preset's name says all that there is to say of it.
  const bool named = !given.node().is_map();
  if (named) given.text();
  return analytic_model(read_transformer(named ? section.unrecorded() : section), training, gpu,
                        calibration.efficiency());
}

}  // namespace elsim::scenario
