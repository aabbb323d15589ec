#include "sim/model/transformer.hpp"

namespace elsim::inline model {
namespace {

double params_of(const std::vector<Matrix>& matrices) {
  double total = 0;
  for (const Matrix& matrix : matrices) total += matrix.in * matrix.out * matrix.count;
  return total;
}

}  // namespace

std::vector<Matrix> Transformer::attention_matrices(int tp) const {
  const double width = hidden;
  const double own_heads = static_cast<double>(heads) / tp;
  const Matrix output{own_heads * value_dim(), width};
  const double gate = attention_gate ? output.in : 0;
  if (!latent) return {{width, own_heads * head_dim + gate + kv_width(tp)}, output};
  const double q_rank = latent->q_rank;
  const double kv_rank = latent->kv_rank;
  return {{width, (q_rank + kv_rank + latent->rope_dim) / tp + gate},
          {q_rank > 0 ? q_rank : width, own_heads * key_dim()},
          {kv_rank, own_heads * (head_dim + value_dim())},
          output};
}

std::vector<Matrix> Transformer::mlp_matrices(double inner, int tp, double count) const {
  const double width = hidden;
  return {{width, mlp_width(inner) / tp, count}, {inner / tp, width, count}};
}

double Transformer::attention_params() const {
  const std::vector<Matrix> matrices = attention_matrices(1);
  double inner_norms = qk_norm ? 2 * head_dim : 0;
  if (latent) inner_norms = latent->q_rank + latent->kv_rank;
  return params_of(matrices) + inner_norms + (qkv_bias ? matrices.front().out : 0) +
         (output_bias ? hidden : 0);
}

double Transformer::mlp_params(double inner) const {
  return params_of(mlp_matrices(inner, 1)) + (mlp_bias ? mlp_width(inner) + hidden : 0);
}

Params Transformer::layer_params(int layer) const {
  const double common = attention_params() + norms * norm_params();
  if (!is_moe(layer)) return {common + mlp_params(ffn), 0};
  const double router = static_cast<double>(hidden) * moe.experts;
  return {common + router + moe.shared_experts * mlp_params(moe.expert_ffn),
          moe.experts * mlp_params(moe.expert_ffn)};
}

}  // namespace elsim::inline model
