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
  for (const LayerKind kind : shape.layers) outline.params.push_back(shape.layer_params(kind));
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

/// Returns the name under which a report lists layers of this kind.
std::string module_name(const Transformer& shape, LayerKind kind) {
  std::string name = shape.recurrent_of(kind) != nullptr ? "recurrent_" : "";
  if (kind.mixer == Mixer::window && shape.mixer_params(kind) != shape.mixer_params({})) name = "window_";
  if (kind.mlp == Mlp::experts) name += "moe_";
  return name + (kind.mixer == Mixer::none && kind.mlp == Mlp::dense ? "mlp_layer" : "layer");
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
    for (const int heads : {shape_.full.heads, shape_.windowed.heads, shape_.recurrent.heads}) {
      if (heads % pass.tp != 0) return indivisible("tp", pass.tp, heads, "heads");
    }
    for (const int heads : {shape_.full.kv_heads, shape_.windowed.kv_heads}) {
      if (heads % pass.tp != 0 && pass.tp % heads != 0)
        return Refusal{"tp", fmt::format("tp {} does not divide the {} KV heads, and is no multiple of them",
                                         pass.tp, heads)};
    }
    if (training_.seq_len % pass.cp != 0)
      return indivisible("cp", pass.cp, training_.seq_len, "tokens of a sequence");
    if (shape_.moe.experts % pass.ep != 0) return indivisible("ep", pass.ep, shape_.moe.experts, "experts");
    return std::nullopt;
  }

  double repeated_params(BlockRange range, int tp) const override {
    if (tp <= std::min(shape_.full.kv_heads, shape_.windowed.kv_heads)) return 0;
    double repeated = 0;
    for (int block = std::max(range.first, 1); block < std::min(range.end, layers() + 1); ++block) {
      if (const Attention* attention = shape_.attention_of(shape_.layers[block - 1]))
        repeated += shape_.hidden * (attention->kv_width(tp) * tp - attention->kv_width());
    }
    return repeated;
  }

  std::vector<BlockCost> costs(const PassShape& pass) const override {
    const Operators operators(shape_, training_, efficiency_, kernels_, pass);
    std::map<std::pair<LayerKind, Recompute>, BlockCost> kinds;
    std::vector<BlockCost> all{operators.embedding()};
    for (int layer = 0; layer < layers(); ++layer) {
      const Recompute recompute = recompute_of(pass, layer + 1);
      const auto [kind, added] = kinds.try_emplace({shape_.layers[layer], recompute});
      if (added) kind->second = operators.layer(shape_.layers[layer], recompute);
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
    double attention = 0;
    for (const LayerKind kind : shape_.layers) {
      if (const Attention* own = shape_.attention_of(kind))
        attention += 1.0 * own->span(training_.seq_len) * own->heads * (own->key_dim() + own->value_dim);
      if (const Recurrent* own = shape_.recurrent_of(kind)) attention += 2 * own->inner() * own->state;
    }
    const double multiplied = active_params() - params({0, 1}).total() - shape_.head_params() +
                              (1.0 + shape_.mtp) * shape_.vocab * shape_.hidden;

    return 6 * (multiplied + attention) * training_.seq_len / kernels_.peak_flops();
  }

  std::vector<Module> modules(const PassShape& pass) const override {
    const Operators operators(shape_, training_, efficiency_, kernels_, pass);
    std::vector<Module> all{{"embedding", 1, params({0, 1})}};
    for (const LayerKind kind : shape_.layers) {
      const std::string name = module_name(shape_, kind);
      if (const auto alike = std::ranges::find(all, name, &Module::name); alike != all.end()) {
        ++alike->count;
        continue;
      }
      std::vector<Module> children = operators.layer_modules(kind, pass.recompute);
      const bool by_operator = pass.recompute == Recompute::selective && efficiency_.checkpoints_operators;
      if (pass.recompute.has(Recompute::whole_layer) || by_operator) {
        for (Module& part : children) part.kept = {};
        children.push_back(
            {by_operator ? "checkpoints" : "input", 1, {}, operators.layer(kind, pass.recompute).kept});
      }
      all.push_back(group(name, std::move(children)));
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
