// The part of Operators that sizes the kept activations. It follows Korthikanti et al. (arXiv 2205.05198,
// section 4), extended to grouped-query and latent attention, gated MLPs, experts and fp8.

#include "sim/model/operators.hpp"

namespace elsim::inline model {

Bytes Operators::module_input(Recompute recompute) const {
  return ((recompute.has(Recompute::norms) ? 0 : input_share()) + mask_share()) * residual();
}

Bytes Operators::attention_activations(Recompute recompute) const {
  const double output = static_cast<double>(shape_.heads) * shape_.value_dim();
  Bytes kept = module_input(recompute) + sliced(output * (shape_.attention_gate ? 3 : 1));
  if (shape_.latent) kept += sliced(2.0 * (shape_.latent->q_rank + shape_.latent->kv_rank));
  if (!shape_.latent || !recompute.has(Recompute::latent))
    kept += sliced(shape_.heads * shape_.key_dim() + shape_.kv_width(pass_.tp) * pass_.tp);
  if (!recompute.has(Recompute::attention)) kept += (shape_.dropout ? 2 + mask_share() : 1) * scores();
  return kept;
}

Bytes Operators::mlp_activations(double inner, Recompute recompute) const {
  return sliced(shape_.mlp_width(inner) + (recompute.has(Recompute::activation) ? 0 : inner * input_share()));
}

std::vector<Module> Operators::layer_modules(int index, Recompute recompute) const {
  const Moe& moe = shape_.moe;
  const Bytes input = module_input(recompute);
  std::vector<Module> children{
      {"norms", 1, {shape_.norms * shape_.norm_params()}, 2 * residual()},
      {"attention", 1, {shape_.attention_params()}, attention_activations(recompute)}};
  if (!shape_.is_moe(index)) {
    const Bytes inner = recompute.has(Recompute::mlp) ? Bytes{} : mlp_activations(shape_.ffn, recompute);
    children.push_back({"mlp", 1, {shape_.mlp_params(shape_.ffn)}, input + inner});
    return children;
  }
  const double expert = shape_.mlp_params(moe.expert_ffn);
  const double keeps = recompute.has(Recompute::experts) ? 0 : 1;
  const Bytes each = keeps * mlp_activations(moe.expert_ffn, recompute);
  children.push_back(
      {"router", 1, {static_cast<double>(shape_.hidden) * moe.experts}, input + 2 * sliced(moe.experts)});
  children.push_back(
      {"experts", 1, {0, moe.experts * expert}, keeps * input_share() * routed() + moe.top_k * each});
  if (moe.shared_experts > 0)
    children.push_back({"shared_experts", 1, {moe.shared_experts * expert}, moe.shared_experts * each});
  return children;
}

}  // namespace elsim::inline model
