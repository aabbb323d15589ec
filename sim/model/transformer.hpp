#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "sim/model/model.hpp"

namespace elsim::inline model {

/// The mixture-of-experts settings. Routed experts replace the MLP of a layer.
struct Moe {
  int experts = 0;
  int top_k = 1;
  int expert_ffn = 0;
  int shared_experts = 0;
  int dense_layers = 0;  // Number of leading layers that keep a dense MLP.
};

/// The dimensions of DeepSeek's multi-head latent attention. With it, `Transformer::head_dim` is the part of
/// a key without rotary positions.
struct LatentAttention {
  int q_rank = 0;  // 0 if queries are not compressed.
  int kv_rank = 0;
  int rope_dim = 0;
  int value_dim = 0;
};

/// `count` weight matrices of `in` x `out`, as one GPU holds them.
struct Matrix {
  double in = 0;
  double out = 0;
  double count = 1;
};

/// The dimensions of a decoder-only transformer.
struct Transformer {
  int layers = 0;
  int hidden = 0;
  int heads = 0;
  int kv_heads = 0;
  int head_dim = 0;
  int ffn = 0;
  int vocab = 0;
  bool gated_mlp = true;
  bool tied_embeddings = false;
  bool dropout = false;

  int window = 0;        // Size of the sliding attention window in tokens; 0 for none.
  int global_every = 0;  // If n > 0, every n-th layer ignores the window and sees the whole sequence.
  std::optional<LatentAttention> latent;
  Moe moe;
  int mtp = 0;                  // Number of layers for multi-token prediction, each like the last layer.
  bool attention_gate = false;  // Whether a projection of the input gates the attention's output.

  // The remaining fields are there to make the parameter count exact.
  int positions = 0;  // Number of learned position embeddings.
  int norms = 2;      // Number of norms in one layer.
  bool norm_bias = false;
  bool qk_norm = false;
  bool qkv_bias = false;
  bool output_bias = false;
  bool mlp_bias = false;

  bool is_moe(int layer) const { return moe.experts > 0 && layer >= moe.dense_layers; }
  bool is_windowed(int layer) const {
    return window > 0 && (global_every == 0 || (layer + 1) % global_every != 0);
  }

  int key_dim() const { return head_dim + (latent ? latent->rope_dim : 0); }
  int value_dim() const { return latent ? latent->value_dim : head_dim; }
  /// Combined width of one token's keys and values.
  double kv_width() const { return static_cast<double>(kv_heads) * (key_dim() + value_dim()); }
  /// The part of that width on one GPU. If there are fewer KV heads than GPUs, each lies on several.
  double kv_width(int tp) const { return kv_width() / std::min(tp, kv_heads); }
  /// Output width of an MLP's first projection. A gated MLP computes gate and value side by side.
  double mlp_width(double inner) const { return (gated_mlp ? 2 : 1) * inner; }

  std::vector<Matrix> attention_matrices(int tp) const;
  std::vector<Matrix> mlp_matrices(double inner, int tp, double count = 1) const;

  double norm_params() const { return (norm_bias ? 2.0 : 1.0) * hidden; }
  double attention_params() const;
  double mlp_params(double inner) const;
  double embedding_params() const { return static_cast<double>(vocab + positions) * hidden; }
  double head_params() const { return tied_embeddings ? 0 : static_cast<double>(vocab) * hidden; }
  Params layer_params(int layer) const;
  /// A layer for multi-token prediction has three more norms, and merges two hidden states into one.
  Params mtp_params() const {
    Params each = layer_params(layers - 1);
    each.dense += 2.0 * hidden * hidden + 3 * norm_params();
    return each * mtp;
  }
};

}  // namespace elsim::inline model
