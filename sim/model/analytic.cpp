#include "sim/model/analytic.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "sim/model/operators.hpp"

namespace elsim::inline model {
namespace {

// Five Newton-Schulz iterations on an n x 4n matrix take about 22 n FLOPs for each of its elements.
constexpr double muon_flops_per_width = 22;

Model::Outline outline_of(const Transformer& shape) {
  Model::Outline outline{{{shape.embedding_params()}},
                         {},
                         0,
                         shape.moe.experts,
                         shape.tied_embeddings,
                         shape.moe.top_k,
                         shape.mtp};
  for (int layer = 0; layer < shape.layers; ++layer) outline.params.push_back(shape.layer_params(layer));
  outline.params.push_back({shape.norm_params() + shape.head_params()});
  outline.params.back() += shape.mtp_params();
  for (const Params& block : outline.params) {
    outline.active_params += block.dense + block.experts / std::max(shape.moe.experts, 1) * shape.moe.top_k;
  }
  return outline;
}

Recompute recompute_of(const PassShape& pass, int block) {
  return pass.recompute.layers == 0 || block < pass.recomputed_end ? pass.recompute : Recompute::none;
}

class AnalyticModel final : public Model {
 public:
  AnalyticModel(const Transformer& shape, const Training& training, const Gpu& gpu,
                const Efficiency& efficiency)
      : Model(outline_of(shape)),
        shape_(shape),
        training_(training),
        efficiency_(efficiency),
        kernels_(gpu, training.precision, efficiency) {}

  std::optional<Refusal> refuses(const PassShape& pass) const override {
    const auto indivisible = [](const char* key, int ways, int count, const char* what) {
      return Refusal{key, fmt::format("{} {} does not divide the {} {}", key, ways, count, what)};
    };
    if (shape_.heads % pass.tp != 0) return indivisible("tp", pass.tp, shape_.heads, "heads");
    if (shape_.kv_heads % pass.tp != 0 && pass.tp % shape_.kv_heads != 0)
      return Refusal{"tp", fmt::format("tp {} does not divide the {} KV heads, and is no multiple of them",
                                       pass.tp, shape_.kv_heads)};
    if (training_.seq_len % pass.cp != 0)
      return indivisible("cp", pass.cp, training_.seq_len, "tokens of a sequence");
    if (shape_.moe.experts % pass.ep != 0) return indivisible("ep", pass.ep, shape_.moe.experts, "experts");
    return std::nullopt;
  }

  double repeated_params(BlockRange range, int tp) const override {
    return layers_in(range) * shape_.hidden * (shape_.kv_width(tp) * tp - shape_.kv_width());
  }

  std::vector<BlockCost> costs(const PassShape& pass) const override {
    const Operators operators(shape_, training_, efficiency_, kernels_, pass);
    std::map<std::tuple<bool, bool, Recompute>, BlockCost> kinds;
    std::vector<BlockCost> all{operators.embedding()};
    for (int layer = 0; layer < layers(); ++layer) {
      const Recompute recompute = recompute_of(pass, layer + 1);
      const auto [kind, added] =
          kinds.try_emplace({shape_.is_moe(layer), shape_.is_windowed(layer), recompute});
      if (added) kind->second = operators.layer(layer, recompute);
      all.push_back(kind->second);
    }
    all.push_back(operators.head(recompute_of(pass, blocks() - 1)));
    return all;
  }

  Bytes activation(const PassShape& pass, int /*block*/) const override {
    return kernels_.element() * pass.sequences * training_.seq_len * shape_.hidden;
  }

  Seconds update_time(double params) const override {
    const BytesPerParam& per = training_.bytes_per_param;
    // Gradients count three times: they are read for the update, read for their norm, and zeroed.
    const Bytes moved = params * (3 * per.gradients + per.weights + 2 * (per.master + per.moments));
    const double flops =
        training_.optimizer.orthogonalizes ? muon_flops_per_width * shape_.hidden * params : 0;
    return kernels_.stream(moved * efficiency_.pointwise) +
           Seconds{flops / (kernels_.peak_flops() * efficiency_.matmul)};
  }

  Bytes reserved(const Occupancy& occupancy) const override {
    const Bytes fp32{4};
    // bf16 is too coarse to accumulate in, so the whole gradient is copied to fp32. With fp16, only the shard
    // that this GPU updates is copied.
    const double copied =
        training_.precision == Precision::fp16 ? occupancy.updated_params : occupancy.params;
    const bool copies = efficiency_.copies_gradients && training_.bytes_per_param.gradients < fp32;
    // The gathered weights are those of two layers, so a layer's gradient and its copy take 1.5 times as
    // much.
    const Bytes buffers = occupancy.gathered * (efficiency_.reduces_layers_in_fp32 ? 2.5 : 1);
    return efficiency_.runtime_memory + buffers + occupancy.workspace +
           (occupancy.activations + occupancy.workspace) * efficiency_.allocator_slack +
           fp32 * (copies ? copied : 0);
  }

  double interference() const override { return efficiency_.interference; }
  double expert_overlap() const override { return efficiency_.expert_overlap; }
  bool shards_between_microbatches() const override { return efficiency_.shards_between_microbatches; }
  bool scatters_gradients() const override { return efficiency_.scatters_gradients; }

  /// The largest of n normal samples lies about sqrt(2 ln n) standard deviations above the mean.
  double slowest_of(int gpus) const override {
    return 1 + efficiency_.spread * std::sqrt(2 * std::log(gpus));
  }

  double utilization_per_sequence() const override {
    // FLOPs are counted as in PaLM (arXiv 2204.02311, appendix B): without recomputation, and without any
    // saving from the causal mask.
    double seen = 0;
    for (int layer = 0; layer < layers(); ++layer) {
      seen += shape_.is_windowed(layer) ? std::min(shape_.window, training_.seq_len) : training_.seq_len;
    }
    const double multiplied = active_params() - params({0, 1}).total() - shape_.head_params() +
                              (1.0 + shape_.mtp) * shape_.vocab * shape_.hidden;
    const double attention = seen * shape_.heads * (shape_.key_dim() + shape_.value_dim());
    return 6 * (multiplied + attention) * training_.seq_len / kernels_.peak_flops();
  }

  std::vector<Module> modules(const PassShape& pass) const override {
    const Operators operators(shape_, training_, efficiency_, kernels_, pass);
    std::vector<Module> all{{"embedding", 1, params({0, 1})}};
    const int dense = shape_.moe.experts > 0 ? shape_.moe.dense_layers : layers();
    for (const auto& [first, count] : {std::pair(0, dense), std::pair(dense, layers() - dense)}) {
      if (count == 0) continue;
      std::vector<Module> children = operators.layer_modules(first, pass.recompute);
      if (pass.recompute.has(Recompute::whole_layer)) {
        for (Module& part : children) part.kept = {};
        children.push_back({"input", 1, {}, operators.layer(first, pass.recompute).kept});
      }
      all.push_back(group(shape_.is_moe(first) ? "moe_layer" : "layer", std::move(children), count));
    }
    all.push_back(
        {"head", 1, params({blocks() - 1, blocks()}), operators.head(recompute_of(pass, blocks() - 1)).kept});
    return all;
  }

 private:
  Transformer shape_;
  Training training_;
  Efficiency efficiency_;
  Kernels kernels_;
};

}  // namespace

std::shared_ptr<const Model> analytic_model(const Transformer& shape, const Training& training,
                                            const Gpu& gpu, const Efficiency& efficiency) {
  return std::make_shared<AnalyticModel>(shape, training, gpu, efficiency);
}

}  // namespace elsim::inline model
