#include "sim/model/operators.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace elsim::inline model {
namespace {

// Flash attention's backward pass does five matrix products to the forward pass's two.
constexpr double flash_backward_ratio = 2.5;
// Flash attention works on tiles of this many keys, and on average half of a query's last tile is masked.
constexpr double attention_tile = 128;
// The width of a key and a value together, for which the efficiency of flash attention is stated.
constexpr double usual_head_dims = 256;
// The kernels of Mamba and of linear attention work on chunks of this many tokens.
constexpr double scan_chunk = 128;
// A chunked loss holds the logits of this share of the tokens at a time.
constexpr double loss_chunk = 1.0 / 8;
// A token in fp8 has one fp32 scale for each 128 values.
constexpr Bytes fp8_token{1 + 4.0 / 128};

/// Returns the time of a pass whose kernels take `gpu`, while the host takes `host` to launch them. Each
/// waits for the other at times, so the result is a little above the larger of the two.
Seconds with_host(Seconds gpu, Seconds host) { return {std::hypot(gpu.value, host.value)}; }

PassCost operator+(const PassCost& a, const PassCost& b) {
  return {a.compute + b.compute,         a.matmul + b.matmul,
          a.attention + b.attention,     a.weight_gradient + b.weight_gradient,
          a.all_reduces + b.all_reduces, a.hidden_all_reduces + b.hidden_all_reduces,
          a.cp_bytes + b.cp_bytes,       a.all_to_alls + b.all_to_alls,
          a.ep_bytes + b.ep_bytes};
}

}  // namespace

Operators::Operators(const Transformer& shape, const Training& training, const Efficiency& efficiency,
                     const Kernels& kernels, const PassShape& pass)
    : shape_(shape), training_(training), efficiency_(efficiency), kernels_(kernels), pass_(pass) {}

Bytes Operators::residual() const {
  return kernels_.element() * tokens_ * shape_.hidden / (pass_.sequence_parallel ? pass_.tp : 1);
}

Bytes Operators::scores(const Attention& attention) const {
  return training_.flash_attention ? Bytes{}
                                   : sliced(static_cast<double>(attention.heads) * training_.seq_len);
}

double Operators::inner_width(LayerKind kind) const {
  const Moe& moe = shape_.moe;
  if (kind.mlp == Mlp::experts)
    return 1.0 * moe.top_k * moe.expert_ffn + 1.0 * moe.shared_experts * moe.shared_ffn;
  return kind.mlp == Mlp::dense ? shape_.ffn : 0;
}

Operators::Work Operators::linears(const std::vector<Matrix>& matrices, double rows, bool is_expert) const {
  Work work;
  for (const auto& [in, out, count] : matrices) {
    work = work + Work{kernels_.linear(rows, in, out, count, is_expert),
                       kernels_.linear(rows, out, in, count, is_expert),
                       kernels_.linear(in, rows, out, count, is_expert)};
  }
  return work;
}

Operators::Work Operators::pointwise(Bytes forward, Bytes backward) const {
  return {kernels_.stream(forward * efficiency_.pointwise),
          kernels_.stream(backward * efficiency_.pointwise)};
}

Operators::Work Operators::attention(LayerKind kind) const {
  const Attention* const attention = shape_.attention_of(kind);
  if (attention == nullptr) return {};
  const double length = training_.seq_len;
  const double heads = static_cast<double>(attention->heads) / pass_.tp;
  if (training_.flash_attention) {
    // Masked tiles are skipped: a token sees half the sequence on average, or at most its window.
    const double window = attention->span(training_.seq_len);
    const double seen = window * (1 - window / (2 * length));
    // Softmax takes the same time for a score however narrow the head is, so narrow heads are less efficient.
    const double dims =
        std::lerp(attention->key_dim() + attention->value_dim, usual_head_dims, efficiency_.softmax_dims);
    const double flops = 2 * tokens_ * (seen + attention_tile / 2) * heads * dims;
    return {kernels_.flash_attention(flops), kernels_.flash_attention(flash_backward_ratio * flops), {}};
  }
  const double rows = length / pass_.cp;
  const double count = heads * pass_.sequences;
  const Seconds products = kernels_.matmul(rows, attention->key_dim(), length, count) +
                           kernels_.matmul(rows, length, attention->value_dim, count);
  // Softmax and dropout each read and write the scores. In the backward pass, softmax also reads its output.
  const Bytes forward = scores(*attention) * (shape_.dropout ? 4 + mask_share() : 2) * efficiency_.softmax;
  const Bytes backward = forward + scores(*attention) * efficiency_.softmax;
  return {products + kernels_.stream(forward), 2 * products + kernels_.stream(backward)};
}

/// Follows the chunked algorithm of Dao and Gu (arXiv 2405.21060, section 6): attention within each chunk,
/// and a state that is passed between chunks. The backward pass computes the states again.
Operators::Work Operators::recurrence(LayerKind kind) const {
  const Recurrent* const recurrent = shape_.recurrent_of(kind);
  if (recurrent == nullptr) return {};
  const double inner = recurrent->inner();
  // The delta rule of linear attention reads the state once more, to correct what it writes.
  const double passes = kind.mixer == Mixer::linear ? 2 : 1;
  const double products =
      scan_chunk * (inner + 1.0 * recurrent->groups * recurrent->state) + 2 * inner * recurrent->state;
  const double flops = 2 * passes * products * tokens_ / pass_.tp;
  // The convolution, the scan and the gated norm each stream their tensors, and each chunk's state is written
  // and read in fp32.
  const Bytes moved =
      sliced(3 * recurrent->convolved() + 4 * inner + 4 * inner * recurrent->state / scan_chunk);
  return pointwise(moved, 3 * moved) +
         Work{kernels_.flash_attention(flops), kernels_.flash_attention(3 * flops)};
}

Operators::Work Operators::mlp_linears(LayerKind kind) const {
  if (kind.mlp == Mlp::none) return {};
  if (kind.mlp == Mlp::dense)
    return linears(shape_.mlp_matrices(shape_.hidden, shape_.ffn, pass_.tp), tokens_);
  const Moe& moe = shape_.moe;
  const double own_experts = static_cast<double>(moe.experts) / pass_.ep;
  const double arriving = tokens_ / pass_.tp * pass_.expert_tp() * moe.top_k;
  const Work work =
      linears(shape_.routing_matrices(), tokens_ / pass_.tp) +
      linears(shape_.mlp_matrices(shape_.routed_width(), moe.expert_ffn, pass_.expert_tp(), own_experts),
              arriving / own_experts * (training_.moe.balanced ? 1 : efficiency_.expert_load), true);
  const double shared = static_cast<double>(moe.shared_experts) * moe.shared_ffn;
  return moe.shared_experts == 0
             ? work
             : work + linears(shape_.mlp_matrices(shape_.hidden, shared, pass_.tp), tokens_);
}

Operators::Work Operators::activation_function(LayerKind kind) const {
  if (kind.mlp == Mlp::none) return {};
  const Bytes wide = sliced(shape_.mlp_width(inner_width(kind)));
  const Bytes narrow = sliced(inner_width(kind));
  return pointwise(wide + narrow, 2 * wide + narrow);
}

/// Tokens are permuted for the experts, which see them at their full width, and are put back afterwards.
Operators::Work Operators::permutations(LayerKind kind) const {
  if (kind.mlp != Mlp::experts) return {};
  const Bytes for_experts = sliced(shape_.routed_width()) * shape_.moe.top_k * pass_.expert_tp();
  const Seconds each = kernels_.stream(2 * for_experts * efficiency_.permutation);
  return {2 * each, 2 * each};
}

Operators::Work Operators::layer_pointwise(LayerKind kind) const {
  const Work sum = pointwise((3 + mask_share()) * residual(), (shape_.dropout ? 5.5 : 3) * residual());
  Work work = activation_function(kind) + permutations(kind);
  for (int half = 0; half < halves(kind); ++half) work = work + norm() + sum;
  const Attention* const attention = shape_.attention_of(kind);
  if (attention == nullptr) return work;
  const Bytes qkv = sliced(attention->heads * attention->key_dim() + attention->kv_width());
  // A model without rotary embeddings has transposes in their place, which are given the same cost.
  const Work rotary = pointwise(2 * qkv, 2 * qkv);
  return work + rotary + (shape_.qk_norm ? pointwise(2 * qkv, 4 * qkv) : Work{});
}

Seconds Operators::recomputed(LayerKind kind, Recompute recompute) const {
  Seconds time;
  // Flash attention keeps no scores, so there is nothing to recompute.
  if (recompute.has(Recompute::attention) && !training_.flash_attention) time += attention(kind).forward;
  if (const Attention* attention = shape_.attention_of(kind);
      recompute.has(Recompute::latent) && attention != nullptr && attention->latent) {
    const std::vector<Matrix> matrices = attention->matrices(shape_.hidden, pass_.tp);
    time += linears({matrices[1], matrices[2]}, tokens_).forward;
  }
  if (recompute.has(Recompute::norms)) time += halves(kind) * norm().forward;
  const bool whole_mlp = recompute.has(kind.mlp == Mlp::experts ? Recompute::experts : Recompute::mlp);
  if (whole_mlp || recompute.has(Recompute::activation)) time += activation_function(kind).forward;
  return whole_mlp ? time + mlp_linears(kind).forward + permutations(kind).forward : time;
}

/// Graphs of single layers leave out the experts, whose shapes change from one micro-batch to the next.
Seconds Operators::host_time(LayerKind kind) const {
  if (training_.cuda_graphs == CudaGraphs::step) return {};
  return (training_.cuda_graphs == CudaGraphs::layers ? Seconds{} : efficiency_.host * halves(kind) / 2) +
         (kind.mlp == Mlp::experts ? efficiency_.host_experts : Seconds{});
}

PassCost Operators::exchanges(LayerKind kind) const {
  PassCost cost{.all_reduces = halves(kind)};
  if (const Attention* attention = shape_.attention_of(kind))
    cost.cp_bytes = sliced(attention->kv_width(pass_.tp) * pass_.tp);
  // A recurrence needs whole sequences, so the cp ranks trade their tokens for heads, and back.
  if (const Recurrent* recurrent = shape_.recurrent_of(kind))
    cost.cp_bytes += sliced(recurrent->convolved() + 2 * recurrent->inner()) / pass_.cp;
  if (kind.mlp != Mlp::experts) return cost;
  if (pass_.expert_tp() == 1 && shape_.moe.shared_experts == 0) --cost.all_reduces;
  cost.all_to_alls = 2;
  cost.ep_bytes = routed() * (training_.moe.fp8 ? fp8_token / kernels_.element() : 1) + routed();
  return cost;
}

BlockCost Operators::layer(LayerKind kind, Recompute recompute) const {
  const Work matmuls = linears(shape_.mixer_matrices(kind, pass_.tp), tokens_) + mlp_linears(kind);
  const Work core = attention(kind);
  const Work all = matmuls + core + recurrence(kind) + layer_pointwise(kind);

  BlockCost cost{exchanges(kind), exchanges(kind)};
  cost.forward.compute = with_host(all.forward, host_time(kind));
  cost.forward.matmul = matmuls.forward;
  cost.forward.attention = core.forward;
  cost.backward.compute = with_host(all.backward(), host_time(kind));
  cost.backward.matmul = matmuls.backward();
  cost.backward.attention = core.backward();
  cost.backward.weight_gradient = all.weight_gradient;
  // Sequence parallelism splits each all-reduce into a reduce-scatter, which overlaps computation, and an
  // all-gather, which does not.
  if (efficiency_.hides_input_gradients)
    cost.backward.hidden_all_reduces = cost.backward.all_reduces * (pass_.sequence_parallel ? 0.5 : 1);
  // Keys and values circle the ring again, together with their gradients.
  cost.backward.cp_bytes = 2 * cost.forward.cp_bytes;
  const Bytes everything = group({}, layer_modules(kind, Recompute::none)).kept;

  if (recompute.has(Recompute::whole_layer)) {
    cost.kept = residual();
    cost.working = everything;
    cost.backward = cost.backward + cost.forward;
  } else if (recompute == Recompute::selective && efficiency_.checkpoints_operators) {
    cost.kept = std::min(alternate_products(kind), everything);
    cost.working = everything - cost.kept;
    cost.backward.compute += matmuls.forward / 2 + layer_pointwise(kind).forward;
  } else {
    const Bytes in_use =
        recompute.has(Recompute::attention) ? (2 + mask_share()) * scores(shape_.full) : Bytes{};
    cost.kept = group({}, layer_modules(kind, recompute)).kept;
    cost.working = std::max(everything - cost.kept, in_use);
    cost.backward.compute += recomputed(kind, recompute);
    if (recompute.has(Recompute::experts))
      cost.backward = cost.backward +
                      PassCost{.all_to_alls = cost.forward.all_to_alls, .ep_bytes = cost.forward.ep_bytes};
  }
  if (training_.moe.overlap) {
    // A forward and a backward pass hide each other's traffic, so each takes the share that suits its length.
    const double share = cost.forward.compute / (cost.forward.compute + cost.backward.compute);
    const Bytes both = cost.forward.ep_bytes + cost.backward.ep_bytes;
    cost.forward.ep_bytes = both * share;
    cost.backward.ep_bytes = both * (1 - share);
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

BlockCost Operators::head(Recompute recompute) const {
  const double width = shape_.hidden;
  const double words = static_cast<double>(shape_.vocab) / pass_.tp;
  const Bytes logits = Bytes{4} * tokens_ * words;  // The loss is computed in fp32.
  const Work matmuls{kernels_.matmul(tokens_, width, words), kernels_.matmul(tokens_, words, width),
                     kernels_.matmul(width, tokens_, words)};
  // A compiled or a chunked loss never writes its logits in fp32.
  const bool fuses = training_.compile || training_.chunked_loss || efficiency_.has_loss_kernel;
  const Work all = matmuls + (fuses ? pointwise(logits, logits) : pointwise(4 * logits, 2 * logits));
  const Bytes held = training_.chunked_loss ? logits * loss_chunk : logits;
  const BlockCost one{.forward = {.compute = all.forward, .matmul = matmuls.forward},
                      .backward = {.compute = all.backward(),
                                   .matmul = matmuls.backward(),
                                   .weight_gradient = all.weight_gradient,
                                   .all_reduces = 1},
                      .kept = 2 * residual() + (training_.chunked_loss ? Bytes{} : held / (fuses ? 2 : 1)),
                      .working = efficiency_.has_loss_kernel && !training_.chunked_loss ? Bytes{} : held / 2};
  BlockCost total = one;
  // Each further prediction embeds the next tokens, merges them with the hidden state, and runs a layer and
  // the head.
  for (int depth = 0; depth < shape_.mtp; ++depth) {
    const Work merge = linears({{2 * width, width / pass_.tp}}, tokens_);
    const BlockCost merging{{merge.forward},
                            {.compute = merge.backward(), .weight_gradient = merge.weight_gradient},
                            3 * residual()};
    for (const BlockCost& part : {embedding(), merging, layer(shape_.mtp_kind(), recompute), one})
      total = {total.forward + part.forward, total.backward + part.backward, total.kept + part.kept,
               std::max(total.working, part.working)};
  }
  return total;
}

}  // namespace elsim::inline model
