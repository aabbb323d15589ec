#include "sim/model/transformer.hpp"

namespace elsim::inline model {
namespace {

// The short convolution of Mamba and of linear attention spans this many tokens.
constexpr double convolution_taps = 4;

double params_of(const std::vector<Matrix>& matrices) {
  double total = 0;
  for (const Matrix& matrix : matrices) total += matrix.in * matrix.out * matrix.count;
  return total;
}

std::vector<Matrix> usual_matrices(const Attention& attention, double hidden, int tp) {
  const double own_heads = static_cast<double>(attention.heads) / tp;
  const Matrix output{own_heads * attention.value_dim, hidden};
  const double gate = attention.gate ? output.in : 0;
  if (!attention.latent)
    return {{hidden, own_heads * attention.head_dim + gate + attention.kv_width(tp)}, output};
  const double q_rank = attention.latent->q_rank;
  const double kv_rank = attention.latent->kv_rank;
  return {{hidden, (q_rank + kv_rank + attention.latent->rope_dim) / tp + gate},
          {q_rank > 0 ? q_rank : hidden, own_heads * attention.key_dim()},
          {kv_rank, own_heads * (attention.head_dim + attention.value_dim)},
          output};
}

}  // namespace

std::vector<Matrix> Attention::matrices(double hidden, int tp) const {
  std::vector<Matrix> all = usual_matrices(*this, hidden, tp);
  const double scale = stated_params > 0 ? stated_params / params_of(usual_matrices(*this, hidden, 1)) : 1;
  for (Matrix& matrix : all) matrix.count = scale;
  return all;
}

std::vector<Matrix> Recurrent::matrices(double hidden, int tp, Mixer mixer) const {
  const double own = inner() / tp;
  const double low = rank;
  const Matrix output{own, hidden};
  // Mamba has a step size for each head. Linear attention has a decay and a strength of writing.
  const double scalars = (mixer == Mixer::linear ? 2.0 : 1.0) * heads;
  if (rank == 0) return {{hidden, (convolved() + inner() + scalars) / tp}, output};
  // In Kimi's delta attention the output's gate has a low rank too. The first Mamba derives its decay and its
  // vectors from the values.
  if (mixer == Mixer::linear) return {{hidden, (convolved() + heads + 2 * low) / tp}, {low, own, 2}, output};
  return {{hidden, 2 * own}, {own, low + 3.0 * state}, {low, own}, output};
}

const Attention* Transformer::attention_of(LayerKind kind) const {
  if (kind.mixer == Mixer::window) return &windowed;
  return kind.mixer == Mixer::attention || kind.mixer == Mixer::mamba_and_attention ? &full : nullptr;
}

const Recurrent* Transformer::recurrent_of(LayerKind kind) const {
  const bool has =
      kind.mixer == Mixer::mamba || kind.mixer == Mixer::linear || kind.mixer == Mixer::mamba_and_attention;
  return has ? &recurrent : nullptr;
}

LayerKind Transformer::mtp_kind() const {
  LayerKind last = layers.back();
  for (const LayerKind kind : layers) {
    if (attention_of(kind) != nullptr) last.mixer = kind.mixer;
    if (kind.mlp != Mlp::none) last.mlp = kind.mlp;
  }
  return last;
}

std::vector<Matrix> Transformer::mixer_matrices(LayerKind kind, int tp) const {
  std::vector<Matrix> all;
  if (const Attention* attention = attention_of(kind)) all = attention->matrices(hidden, tp);
  if (recurrent_of(kind) != nullptr)
    std::ranges::copy(recurrent.matrices(hidden, tp, kind.mixer), std::back_inserter(all));
  return all;
}

std::vector<Matrix> Transformer::mlp_matrices(double width, double inner, int tp, double count) const {
  return {{width, mlp_width(inner) / tp, count}, {inner / tp, width, count}};
}

std::vector<Matrix> Transformer::routing_matrices() const {
  const double width = hidden;
  const Matrix router{width, static_cast<double>(moe.experts)};
  if (moe.latent == 0) return {router};
  return {router, {width, routed_width()}, {routed_width(), width}};
}

double Transformer::mixer_params(LayerKind kind) const {
  const std::vector<Matrix> matrices = mixer_matrices(kind, 1);
  double params = params_of(matrices);
  if (recurrent_of(kind) != nullptr) params += convolution_taps * recurrent.convolved();
  if (const Attention* attention = attention_of(kind)) {
    const double head_norms = qk_norm ? 2 * attention->head_dim : 0;
    params += attention->latent ? attention->latent->q_rank + attention->latent->kv_rank : head_norms;
    params += (qkv_bias ? matrices.front().out : 0) + (output_bias ? hidden : 0);
  }
  return params;
}

double Transformer::mlp_params(double width, double inner) const {
  return params_of(mlp_matrices(width, inner, 1)) + (mlp_bias ? mlp_width(inner) + width : 0);
}

double Transformer::routing_params() const { return params_of(routing_matrices()); }

Params Transformer::layer_params(LayerKind kind) const {
  const double common = mixer_params(kind) + norms * norm_params();
  if (kind.mlp != Mlp::experts) return {common + (kind.mlp == Mlp::dense ? mlp_params(hidden, ffn) : 0), 0};
  return {common + routing_params() + moe.shared_experts * mlp_params(hidden, moe.shared_ffn),
          moe.experts * mlp_params(routed_width(), moe.expert_ffn)};
}

}  // namespace elsim::inline model
