// The part of Operators that sizes the kept activations. It follows Korthikanti et al. (arXiv 2205.05198,
// section 4), extended to grouped-query and latent attention, recurrent layers, gated MLPs, experts and fp8.

#include "sim/model/operators.hpp"

namespace elsim::inline model {

Bytes Operators::module_input(Recompute recompute) const {
  return ((recompute.has(Recompute::norms) ? 0 : input_share()) + mask_share()) * residual();
}

Bytes Operators::attention_activations(const Attention& attention, Recompute recompute) const {
  const double output = static_cast<double>(attention.heads) * attention.value_dim;
  Bytes kept = sliced(output * (attention.gate ? 3 : 1));
  if (attention.latent) kept += sliced(2.0 * (attention.latent->q_rank + attention.latent->kv_rank));
  if (!attention.latent || !recompute.has(Recompute::latent))
    kept += sliced(attention.heads * attention.key_dim() + attention.kv_width(pass_.tp) * pass_.tp);
  if (!recompute.has(Recompute::attention))
    kept += (shape_.dropout ? 2 + mask_share() : 1) * scores(attention);
  return kept;
}

Bytes Operators::mixer_activations(LayerKind kind, Recompute recompute) const {
  Bytes kept = module_input(recompute);
  if (const Attention* attention = shape_.attention_of(kind))
    kept += attention_activations(*attention, recompute);
  // The fused kernels keep their inputs, their gate and their output, and compute the states again.
  if (const Recurrent* recurrent = shape_.recurrent_of(kind))
    kept += sliced(recurrent->convolved() + (2 + input_share()) * recurrent->inner());
  return kept;
}

Bytes Operators::mlp_activations(double inner, Recompute recompute) const {
  return sliced(shape_.mlp_width(inner) + (recompute.has(Recompute::activation) ? 0 : inner * input_share()));
}

Bytes Operators::alternate_products(LayerKind kind) const {
  // These are the input, the queries and values, the attention's output, and two of the MLP's three products.
  const double attention =
      shape_.full.heads * (shape_.full.key_dim() + shape_.full.value_dim) + shape_.full.kv_width() / 2;
  return 2 * residual() + sliced(attention + inner_width(kind));
}

std::vector<Module> Operators::layer_modules(LayerKind kind, Recompute recompute) const {
  const Moe& moe = shape_.moe;
  const Bytes input = module_input(recompute);
  std::vector<Module> children{
      {"norms", 1, {shape_.norms * shape_.norm_params()}, halves(kind) * residual()}};
  if (kind.mixer != Mixer::none) {
    children.push_back({shape_.recurrent_of(kind) != nullptr ? "recurrence" : "attention",
                        1,
                        {shape_.mixer_params(kind)},
                        mixer_activations(kind, recompute)});
  }
  if (kind.mlp == Mlp::dense) {
    const Bytes inner = recompute.has(Recompute::mlp) ? Bytes{} : mlp_activations(shape_.ffn, recompute);
    children.push_back({"mlp", 1, {shape_.mlp_params(shape_.hidden, shape_.ffn)}, input + inner});
  }
  if (kind.mlp != Mlp::experts) return children;
  const double keeps = recompute.has(Recompute::experts) ? 0 : 1;
  children.push_back({"router", 1, {shape_.routing_params()}, input + 2 * sliced(moe.experts + moe.latent)});
  children.push_back(
      {"experts",
       1,
       {0, shape_.layer_params(kind).experts},
       keeps * (input_share() * routed() + moe.top_k * mlp_activations(moe.expert_ffn, recompute))});
  if (moe.shared_experts > 0) {
    children.push_back({"shared_experts",
                        1,
                        {moe.shared_experts * shape_.mlp_params(shape_.hidden, moe.shared_ffn)},
                        keeps * moe.shared_experts * mlp_activations(moe.shared_ffn, recompute)});
  }
  return children;
}

}  // namespace elsim::inline model
