#include "sim/model/operators.hpp"

#include <algorithm>
#include <utility>

namespace elsim::inline model {
namespace {

// Flash attention's backward pass does five matrix products to the forward pass's two.
constexpr double flash_backward_ratio = 2.5;
// The host launches about twice as many kernels in a backward pass as in a forward pass.
constexpr double dispatch_backward_ratio = 2;

}  // namespace

Operators::Operators(const Transformer& shape, const Training& training, const Efficiency& efficiency,
                     const Kernels& kernels, const PassShape& pass)
    : shape_(shape), training_(training), efficiency_(efficiency), kernels_(kernels), pass_(pass) {}

Bytes Operators::residual() const {
  return kernels_.element() * tokens_ * shape_.hidden / (pass_.sequence_parallel ? pass_.tp : 1);
}

Bytes Operators::scores() const {
  return training_.flash_attention ? Bytes{} : sliced(static_cast<double>(shape_.heads) * training_.seq_len);
}

/// Returns the total MLP width that one token passes through in layer `index`.
double Operators::inner_width(int index) const {
  const Moe& moe = shape_.moe;
  return shape_.is_moe(index) ? static_cast<double>(moe.top_k + moe.shared_experts) * moe.expert_ffn
                              : shape_.ffn;
}

Operators::Work Operators::linears(const std::vector<Matrix>& matrices, double rows) const {
  Work work;
  for (const auto& [in, out, count] : matrices) {
    work = work + Work{kernels_.linear(rows, in, out, count), kernels_.linear(rows, out, in, count),
                       kernels_.linear(in, rows, out, count)};
  }
  return work;
}

Operators::Work Operators::pointwise(Bytes forward, Bytes backward) const {
  return {kernels_.stream(forward * efficiency_.pointwise),
          kernels_.stream(backward * efficiency_.pointwise)};
}

Operators::Work Operators::attention(int index) const {
  const double length = training_.seq_len;
  const double heads = static_cast<double>(shape_.heads) / pass_.tp;
  if (training_.flash_attention) {
    // Masked tiles are skipped: a token sees half the sequence on average, or at most its window.
    const double window = shape_.is_windowed(index) ? std::min<double>(shape_.window, length) : length;
    const double seen = window * (1 - window / (2 * length));
    const double flops = 2 * tokens_ * seen * heads * (shape_.key_dim() + shape_.value_dim());
    return {kernels_.flash_attention(flops), kernels_.flash_attention(flash_backward_ratio * flops), {}};
  }
  const double rows = length / pass_.cp;
  const double count = heads * pass_.sequences;
  const Seconds products = kernels_.matmul(rows, shape_.key_dim(), length, count) +
                           kernels_.matmul(rows, length, shape_.value_dim(), count);
  // Softmax and dropout each read and write the scores. In the backward pass, softmax also reads its output.
  const Bytes forward = scores() * (shape_.dropout ? 4 + mask_share() : 2) * efficiency_.softmax;
  const Bytes backward = forward + scores() * efficiency_.softmax;
  return {products + kernels_.stream(forward), 2 * products + kernels_.stream(backward)};
}

Operators::Work Operators::mlp_linears(int index) const {
  if (!shape_.is_moe(index)) return linears(shape_.mlp_matrices(shape_.ffn, pass_.tp), tokens_);
  const Moe& moe = shape_.moe;
  const double own_experts = static_cast<double>(moe.experts) / pass_.ep;
  const Matrix router{static_cast<double>(shape_.hidden), static_cast<double>(moe.experts)};
  const Work work = linears({router}, tokens_ / pass_.tp) +
                    linears(shape_.mlp_matrices(moe.expert_ffn, pass_.tp, own_experts),
                            tokens_ * moe.top_k / own_experts * efficiency_.expert_load);
  const double shared = static_cast<double>(moe.shared_experts) * moe.expert_ffn;
  return moe.shared_experts == 0 ? work : work + linears(shape_.mlp_matrices(shared, pass_.tp), tokens_);
}

Operators::Work Operators::layer_pointwise(int index) const {
  const Work norm = pointwise(2 * residual(), 4 * residual());
  const Work sum = pointwise((3 + mask_share()) * residual(), (shape_.dropout ? 5.5 : 3) * residual());
  const Bytes qkv = sliced(shape_.heads * shape_.key_dim() + shape_.kv_width());
  const Bytes wide = sliced(shape_.mlp_width(inner_width(index)));
  const Bytes narrow = sliced(inner_width(index));
  // A model without rotary embeddings has transposes in their place, which are given the same cost.
  const Work rotary = pointwise(2 * qkv, 2 * qkv);
  const Work work = norm + norm + sum + sum + rotary + pointwise(wide + narrow, 2 * wide + narrow);
  if (!shape_.is_moe(index)) return work;
  // Tokens are permuted for the all-to-all and again for the experts, which see tokens at their full width.
  // Both permutations are undone afterwards.
  const Bytes sorted = 2 * routed() + 2 * kernels_.element() * tokens_ * shape_.moe.top_k * shape_.hidden;
  return work + pointwise(sorted, sorted) + pointwise(sorted, sorted);
}

/// Activation sizes follow Korthikanti et al. (arXiv 2205.05198, section 4), extended to grouped-query
/// attention, gated MLPs and experts.
std::vector<Module> Operators::layer_modules(int index) const {
  const Moe& moe = shape_.moe;
  const Bytes input = (1 + mask_share()) * residual();
  const auto mlp = [&](double inner) { return sliced(shape_.mlp_width(inner) + inner); };
  const double latent = shape_.latent ? 2.0 * (shape_.latent->q_rank + shape_.latent->kv_rank) : 0;
  Bytes attention =
      input + sliced(shape_.heads * (shape_.key_dim() + shape_.value_dim()) + shape_.kv_width() + latent);
  if (pass_.recompute != Recompute::selective)
    attention += (shape_.dropout ? 2 + mask_share() : 1) * scores();

  std::vector<Module> children{{"norms", 1, {shape_.norms * shape_.norm_params()}, 2 * residual()},
                               {"attention", 1, {shape_.attention_params()}, attention}};
  if (!shape_.is_moe(index)) {
    children.push_back({"mlp", 1, {shape_.mlp_params(shape_.ffn)}, input + mlp(shape_.ffn)});
    return children;
  }
  const double expert = shape_.mlp_params(moe.expert_ffn);
  children.push_back(
      {"router", 1, {static_cast<double>(shape_.hidden) * moe.experts}, input + 2 * sliced(moe.experts)});
  children.push_back({"experts", 1, {0, moe.experts * expert}, routed() + moe.top_k * mlp(moe.expert_ffn)});
  if (moe.shared_experts > 0) {
    children.push_back(
        {"shared_experts", 1, {moe.shared_experts * expert}, moe.shared_experts * mlp(moe.expert_ffn)});
  }
  return children;
}

BlockCost Operators::layer(int index) const {
  const Work matmuls = linears(shape_.attention_matrices(pass_.tp), tokens_) + mlp_linears(index);
  const Work core = attention(index);
  const Work all = matmuls + core + layer_pointwise(index);
  const int all_to_alls = shape_.is_moe(index) ? 2 : 0;
  const Bytes kv = sliced(shape_.kv_width());

  BlockCost cost;
  cost.forward = {.compute = all.forward + efficiency_.dispatch,
                  .matmul = matmuls.forward,
                  .attention = core.forward,
                  .all_reduces = 2,
                  .cp_bytes = kv,
                  .all_to_alls = all_to_alls,
                  .ep_bytes = all_to_alls * routed()};
  cost.backward = cost.forward;
  cost.backward.compute = all.backward() + dispatch_backward_ratio * efficiency_.dispatch;
  cost.backward.matmul = matmuls.backward();
  cost.backward.attention = core.backward();
  cost.backward.weight_gradient = all.weight_gradient;
  // Sequence parallelism splits each of the two all-reduces into a reduce-scatter, which overlaps
  // computation, and an all-gather, which does not.
  if (efficiency_.hides_input_gradients) cost.backward.hidden_all_reduces = pass_.sequence_parallel ? 1 : 2;
  cost.backward.cp_bytes = 2 * kv;  // Keys and values circle the ring again, together with their gradients.
  cost.kept = group({}, layer_modules(index)).kept;

  if (pass_.recompute == Recompute::selective) {
    cost.working = (2 + mask_share()) * scores();
    // Flash attention keeps no scores, so there is nothing to recompute.
    if (!training_.flash_attention) cost.backward.compute += core.forward;
  } else if (pass_.recompute == Recompute::full) {
    cost.working = std::exchange(cost.kept, residual());
    PassCost& again = cost.backward;
    again.compute += cost.forward.compute;
    again.matmul += matmuls.forward;
    again.attention += core.forward;
    again.all_reduces *= 2;
    again.cp_bytes += kv;
    again.all_to_alls *= 2;
    again.ep_bytes += again.ep_bytes;
  }
  return cost;
}

BlockCost Operators::embedding() const {
  const Bytes output = kernels_.element() * tokens_ * shape_.hidden;
  const Bytes table = kernels_.element() * shape_.embedding_params() / pass_.tp;
  // The gradient of the embedding table is dense, so the backward pass touches the whole table.
  const Work work = pointwise(2 * output, 2 * output + 2 * table);
  return {.forward = {.compute = work.forward, .all_reduces = 1}, .backward = {.compute = work.backward()}};
}

BlockCost Operators::head() const {
  const double width = shape_.hidden;
  const double words = static_cast<double>(shape_.vocab) / pass_.tp;
  const Bytes logits = Bytes{4} * tokens_ * words;  // The loss is computed in fp32.
  const Work matmuls{kernels_.matmul(tokens_, width, words), kernels_.matmul(tokens_, words, width),
                     kernels_.matmul(width, tokens_, words)};
  const Work all = matmuls + pointwise(4 * logits, 2 * logits);
  return {.forward = {.compute = all.forward, .matmul = matmuls.forward},
          .backward = {.compute = all.backward(),
                       .matmul = matmuls.backward(),
                       .weight_gradient = all.weight_gradient,
                       .all_reduces = 1},
          .kept = 2 * residual() + logits,
          .working = logits / 2};
}

}  // namespace elsim::inline model
