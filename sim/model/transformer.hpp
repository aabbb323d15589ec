#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/model/model.hpp"

namespace elsim::inline model {

/// The first half of a layer, which mixes the tokens of a sequence.
enum class Mixer : std::uint8_t { attention, window, mamba, linear, mamba_and_attention, none };
/// The second half of a layer, which treats each token alone.
enum class Mlp : std::uint8_t { dense, experts, none };

struct LayerKind {
  Mixer mixer = Mixer::attention;
  Mlp mlp = Mlp::dense;

  friend auto operator<=>(const LayerKind&, const LayerKind&) = default;
};

/// `count` weight matrices of `in` x `out`, as one GPU holds them.
struct Matrix {
  double in = 0;
  double out = 0;
  double count = 1;
};

/// The mixture-of-experts settings.
struct Moe {
  int experts = 0;
  int top_k = 1;
  int expert_ffn = 0;
  int shared_experts = 0;
  int shared_ffn = 0;  // The inner size of one shared expert.
  int latent = 0;      // If not 0, tokens are projected to this width for the routed experts.
};

/// The dimensions of DeepSeek's multi-head latent attention. With it, `Attention::head_dim` is the part of a
/// key without rotary positions.
struct LatentAttention {
  int q_rank = 0;  // 0 if queries are not compressed.
  int kv_rank = 0;
  int rope_dim = 0;
};

struct Attention {
  int heads = 0;
  int kv_heads = 0;
  int head_dim = 0;
  int value_dim = 0;
  int window = 0;     // Size of the sliding window in tokens; 0 for none.
  bool gate = false;  // Whether a projection of the input gates the output.
  std::optional<LatentAttention> latent;
  double stated_params = 0;  // If not 0, the projections are scaled to have this many parameters.

  int key_dim() const { return head_dim + (latent ? latent->rope_dim : 0); }
  /// Combined width of one token's keys and values.
  double kv_width() const { return static_cast<double>(kv_heads) * (key_dim() + value_dim); }
  /// The part of that width on one GPU. If there are fewer KV heads than GPUs, each lies on several.
  double kv_width(int tp) const { return kv_width() / std::min(tp, kv_heads); }
  /// The number of keys that the last token of a sequence sees.
  int span(int seq_len) const { return window > 0 ? std::min(window, seq_len) : seq_len; }
  std::vector<Matrix> matrices(double hidden, int tp) const;
};

/// The dimensions of Mamba and of linear attention. Each head of either keeps a state of `head_dim` x
/// `state`.
struct Recurrent {
  int heads = 0;
  int head_dim = 0;
  int groups = 1;  // The heads of a group share the vectors that write to the state and read from it.
  int state = 0;
  int rank = 0;  // If not 0, each channel has its own decay, from a projection of this rank.

  double inner() const { return static_cast<double>(heads) * head_dim; }
  /// Width of what passes through the short convolution: the values, and the vectors of all groups.
  double convolved() const { return inner() + 2.0 * groups * state; }
  std::vector<Matrix> matrices(double hidden, int tp, Mixer mixer) const;
};

/// The dimensions of a decoder-only language model.
struct Transformer {
  std::vector<LayerKind> layers;
  int hidden = 0;
  int ffn = 0;
  int vocab = 0;
  bool gated_mlp = true;
  bool tied_embeddings = false;
  bool dropout = false;
  Attention full;
  Attention windowed;
  Recurrent recurrent;
  Moe moe;
  int mtp = 0;  // Number of layers for multi-token prediction.

  // The remaining fields are there to make the parameter count exact.
  int positions = 0;  // Number of learned position embeddings.
  int norms = 2;      // Number of norms in one layer.
  bool norm_bias = false;
  bool qk_norm = false;
  bool qkv_bias = false;
  bool output_bias = false;
  bool mlp_bias = false;

  /// Returns the layer's attention, or null if it has none.
  const Attention* attention_of(LayerKind kind) const;
  /// Returns the layer's Mamba or linear attention, or null.
  const Recurrent* recurrent_of(LayerKind kind) const;
  /// A layer for multi-token prediction has the model's last attention and its last MLP.
  LayerKind mtp_kind() const;

  /// Output width of an MLP's first projection. A gated MLP computes gate and value side by side.
  double mlp_width(double inner) const { return (gated_mlp ? 2 : 1) * inner; }
  /// Width of a token as the routed experts see it.
  double routed_width() const { return moe.latent > 0 ? moe.latent : hidden; }
  std::vector<Matrix> mixer_matrices(LayerKind kind, int tp) const;
  std::vector<Matrix> mlp_matrices(double width, double inner, int tp, double count = 1) const;
  /// Returns the router, and the projections to and from the experts' latent width.
  std::vector<Matrix> routing_matrices() const;

  double norm_params() const { return (norm_bias ? 2.0 : 1.0) * hidden; }
  double mixer_params(LayerKind kind) const;
  double mlp_params(double width, double inner) const;
  double routing_params() const;
  double embedding_params() const { return static_cast<double>(vocab + positions) * hidden; }
  double head_params() const { return tied_embeddings ? 0 : static_cast<double>(vocab) * hidden; }
  Params layer_params(LayerKind kind) const;
  /// A layer for multi-token prediction has three more norms, and merges two hidden states into one.
  Params mtp_params() const {
    Params each = layer_params(mtp_kind());
    each.dense += 2.0 * hidden * hidden + 3 * norm_params();
    return each * mtp;
  }
};

}  // namespace elsim::inline model
