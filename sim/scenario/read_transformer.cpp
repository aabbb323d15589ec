#include "sim/scenario/read_transformer.hpp"

#include "sim/scenario/sections.hpp"

namespace elsim::scenario {
namespace {

constexpr int widest = 1 << 22;
constexpr int most_heads = 1 << 16;

const Choices<bool Transformer::*> bias_words{{"qkv", &Transformer::qkv_bias},
                                              {"output", &Transformer::output_bias},
                                              {"mlp", &Transformer::mlp_bias},
                                              {"norms", &Transformer::norm_bias}};
const Choices<Mixer> mixer_words{{"attention", Mixer::attention},
                                 {"window", Mixer::window},
                                 {"mamba", Mixer::mamba},
                                 {"linear", Mixer::linear},
                                 {"mamba+attention", Mixer::mamba_and_attention},
                                 {"none", Mixer::none}};
const Choices<Mlp> mlp_words{{"dense", Mlp::dense}, {"experts", Mlp::experts}, {"none", Mlp::none}};

/// Reads `heads` and `kv_heads`. The given attention supplies those that are left out, if it has heads.
void read_heads(const Value& section, Attention& attention) {
  const Value heads = section["heads"];
  attention.heads = (attention.heads > 0 ? heads.otherwise(attention.heads) : heads).count(most_heads);
  attention.kv_heads = section["kv_heads"]
                           .otherwise(attention.kv_heads > 0 ? attention.kv_heads : attention.heads)
                           .count(attention.heads);
  if (attention.heads % attention.kv_heads != 0)
    section["kv_heads"].fail("{} does not divide the {} heads", attention.kv_heads, attention.heads);
}

void read_attention(const Value& section, Transformer& shape) {
  int window = 0;
  if (section["window"]) {
    window = read_size(section["window"], longest_sequence);
    const std::size_t every = section["global_every"].count(0, widest);
    for (std::size_t layer = 0; layer < shape.layers.size(); ++layer)
      shape.layers[layer].mixer = every == 0 || (layer + 1) % every != 0 ? Mixer::window : Mixer::attention;
  }
  for (const char* key : {"global_every", "windowed"}) {
    if (window == 0 && section[key]) section[key].fail("needs a window for the other layers");
  }
  Attention& full = shape.full;
  full.gate = section["gate"].boolean();
  full.value_dim = section["value_dim"] ? section["value_dim"].count(widest) : full.head_dim;
  if (const Value latent = section["latent"]) {
    if (full.kv_heads != full.heads)
      latent.fail("gives each head its own keys and values; leave kv_heads out");
    full.latent = {latent["q_rank"].count(0, widest), latent["kv_rank"].count(widest),
                   latent["rope_dim"].count(0, widest)};
    full.value_dim = latent["value_dim"].otherwise(full.value_dim).count(widest);
  }
  if (section["params"]) full.stated_params = section["params"].number(1, 1e12);
  Attention& windowed = shape.windowed = full;
  windowed.window = window;
  const Value own = section["windowed"];
  if (!own) return;
  read_heads(own, windowed);
  windowed.head_dim = own["head_dim"].otherwise(full.head_dim).count(widest);
  windowed.value_dim = own["value_dim"].otherwise(windowed.head_dim).count(widest);
  windowed.stated_params = 0;
}

void read_moe(const Value& section, Transformer& shape) {
  if (!section) return;
  Moe& moe = shape.moe;
  moe.experts = section["experts"].count(1 << 16);
  moe.top_k = section["top_k"].count(moe.experts);
  moe.expert_ffn = section["expert_ffn"].otherwise(shape.ffn).count(widest);
  moe.shared_experts = section["shared_experts"].count(0, 256);
  const int dense = section["dense_layers"].count(0, static_cast<int>(shape.layers.size()) - 1);
  for (LayerKind& kind : shape.layers | std::views::drop(dense)) kind.mlp = Mlp::experts;
  moe.shared_ffn = section["shared_ffn"] ? section["shared_ffn"].count(widest) : moe.expert_ffn;
  if (section["shared_ffn"] && moe.shared_experts == 0) section["shared_ffn"].fail("needs shared_experts");
  if (section["latent"]) moe.latent = section["latent"].count(widest);
}

Recurrent read_recurrent(const Value& section) {
  if (!section) return {};
  const int heads = section["heads"].count(most_heads);
  const int head_dim = section["head_dim"].count(widest);
  return {heads, head_dim, section["groups"].otherwise(heads).count(heads),
          section["state"].otherwise(head_dim).count(widest), section["rank"].count(0, widest)};
}

/// Gives each layer its entry of the list, which is repeated as often as needed.
template <class Half>
void read_pattern(const Value& list, const Choices<Half>& choices, Half LayerKind::* half,
                  Transformer& shape) {
  std::vector<Half> pattern;
  for (const Value& item : list.items()) pattern.push_back(item.choice(choices));
  if (list && pattern.empty()) list.fail("is empty; expected a list of {}", list_of(words_of(choices)));
  for (std::size_t layer = 0; list && layer < shape.layers.size(); ++layer)
    shape.layers[layer].*half = pattern[layer % pattern.size()];
}

void read_patterns(const Value& section, Transformer& shape) {
  const Value mixers = section["mixers"];
  const Value mlps = section["mlps"];
  if (mixers && section["attention"]["global_every"])
    mixers.fail("says what attention.global_every says; keep one of the two");
  if (mlps && section["moe"]["dense_layers"])
    mlps.fail("says what moe.dense_layers says; keep one of the two");
  read_pattern(mixers, mixer_words, &LayerKind::mixer, shape);
  read_pattern(mlps, mlp_words, &LayerKind::mlp, shape);
  for (const LayerKind kind : shape.layers) {
    if (kind.mixer == Mixer::window && shape.windowed.window == 0)
      mixers.fail("window needs attention.window");
    if (shape.recurrent_of(kind) != nullptr && shape.recurrent.heads == 0)
      mixers.fail("mamba and linear need model.recurrent");
    if (kind.mlp == Mlp::experts && shape.moe.experts == 0) mlps.fail("experts needs model.moe");
    if (kind.mixer == Mixer::none && kind.mlp == Mlp::none)
      mlps.fail("a layer has neither a mixer nor an MLP");
  }
  if (section["recurrent"] && !mixers)
    section["recurrent"].fail("needs model.mixers to say which layers are mamba or linear");
}

}  // namespace

std::vector<Key> transformer_keys() {
  const Format latent{{"q_rank", Format::count, "0", "The rank of the queries' compression, or 0 for none."},
                      {"kv_rank", Format::count, required, "The rank of the compression of keys and values."},
                      {"rope_dim", Format::count, "0",
                       "The part of a key that has rotary positions; `head_dim` is the rest."},
                      {"value_dim", Format::count, derived("`head_dim`"), "The size of a head's values."}};
  const Format windowed{{"heads", Format::count, derived("the model's"), "The attention heads."},
                        {"kv_heads", Format::count, derived("the model's"), "The key and value heads."},
                        {"head_dim", Format::count, derived("the model's"), "The size of a head."},
                        {"value_dim", Format::count, derived("`head_dim`"), "The size of a head's values."}};
  const Format attention{
      {"window", Format::count, unset, "A sliding window, in tokens."},
      {"global_every", Format::count, "0", "With a window, every n-th layer still sees the whole sequence."},
      {"gate", Format::boolean, "false",
       "Whether a projection of the layer's input gates the attention's output.", Affects::inherited, true},
      {"latent", latent, unset, "Multi-head latent attention."},
      {"value_dim", Format::count, derived("`head_dim`"), "The size of a head's values."},
      {"windowed", windowed, unset,
       "The dimensions of the layers with a window, if they differ from the others."},
      {"params", Format::number, derived("from the dimensions"),
       "The parameters of a layer's projections, for attention that the other keys cannot describe. Their "
       "time is scaled alike."}};
  const Format recurrent{
      {"heads", Format::count, required, "The heads, each of which keeps a state."},
      {"head_dim", Format::count, required, "The size of a head's values."},
      {"groups", Format::count, derived("`heads`"), "Mamba's groups, or the key heads of linear attention."},
      {"state", Format::count, derived("`head_dim`"), "Mamba's state size, or the size of a key."},
      {"rank", Format::count, "0",
       "The rank of the projection that gives each channel its own decay, as in Mamba 1 and Kimi Linear."}};
  const Format moe{
      {"experts", Format::count, required, "The routed experts in a layer."},
      {"top_k", Format::count, required, "The experts that each token is routed to."},
      {"expert_ffn", Format::count, derived("`ffn`"), "The inner size of one expert."},
      {"shared_experts", Format::count, "0", "The experts that every token passes through."},
      {"dense_layers", Format::count, "0", "How many of the first layers have no experts."},
      {"shared_ffn", Format::count, derived("`expert_ffn`"), "The inner size of one shared expert."},
      {"latent", Format::count, unset,
       "A smaller width to which tokens are projected for the routed experts."}};
  return {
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
      {"mixers", list(words(mixer_words)), derived("attention"),
       "What mixes the tokens in each layer. The list is repeated until the layers end."},
      {"mlps", list(words(mlp_words)), derived("experts with `moe`, or else dense"),
       "The MLP of each layer, as a list that is repeated in the same way."},
      {"recurrent", recurrent, unset, "The dimensions of `mamba` and `linear` layers."},
      {"mtp", Format::count, "0",
       "The layers for multi-token prediction. Each has the model's last attention and MLP, and runs the "
       "head again.",
       Affects::inherited, true},
      {"dropout", Format::boolean, derived("true unless gated"),
       "Whether there is dropout, whose masks take memory and time."},
      {"positions", Format::count, "0", "The number of learned position embeddings."},
      {"norms", Format::count, "2", "The norms in a layer."},
      {"qk_norm", Format::boolean, "false", "Whether queries and keys are normalized."},
      {"biases", list(words(bias_words)), unset, "The parts that have biases."},
  };
}

Transformer read_transformer(const Value& section) {
  Transformer shape;
  shape.layers.resize(section["layers"].count(most_layers));
  shape.hidden = section["hidden"].count(widest / 4);
  read_heads(section, shape.full);
  const int heads = shape.full.heads;
  if (!section["head_dim"] && shape.hidden % heads != 0)
    section["heads"].fail("{} does not divide hidden {}; change one, or give head_dim", heads, shape.hidden);
  const int even_share = shape.hidden / heads;
  shape.full.head_dim = section["head_dim"].otherwise(even_share).count(widest);
  shape.ffn = section["ffn"].otherwise(4 * shape.hidden).count(widest);
  shape.vocab = read_size(section["vocab"], widest);
  shape.gated_mlp = section["gated_mlp"].boolean();
  shape.tied_embeddings = section["tied_embeddings"].boolean();
  read_attention(section["attention"], shape);
  read_moe(section["moe"], shape);
  shape.recurrent = read_recurrent(section["recurrent"]);
  read_patterns(section, shape);
  shape.dropout = section["dropout"].otherwise(shape.gated_mlp ? "false" : "true").boolean();
  shape.positions = section["positions"].count(0, longest_sequence);
  shape.norms = section["norms"].count(0, 16);
  shape.mtp = section["mtp"].count(0, 16);
  shape.qk_norm = section["qk_norm"].boolean();
  for (const Value& item : section["biases"].items()) shape.*item.choice(bias_words) = true;
  return shape;
}

}  // namespace elsim::scenario
