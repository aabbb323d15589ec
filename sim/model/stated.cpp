#include "sim/model/stated.hpp"

namespace elsim::inline model {
namespace {

Model::Outline outline_of(int layers, const StatedLayer& layer) {
  Model::Outline outline{std::vector(layers + 2, Params{layer.params})};
  outline.params.front() = outline.params.back() = {};
  return outline;
}

class StatedModel final : public Model {
 public:
  StatedModel(int layers, const StatedLayer& layer, int seq_len, const Gpu& gpu)
      : Model(outline_of(layers, layer)), layer_(layer), utilization_(6 * params() * seq_len / gpu.flops) {}

  std::optional<Refusal> refuses(const PassShape& pass) const override {
    if (pass.cp == 1) return std::nullopt;
    return Refusal{"cp", "per_layer does not say how large keys and values are; give the model's dimensions"};
  }

  std::vector<BlockCost> costs(const PassShape& pass) const override {
    const double share = static_cast<double>(pass.sequences) / pass.tp;
    const bool again = pass.recompute == Recompute::full;
    const Seconds forward = layer_.forward * share;
    const Seconds backward = layer_.backward * share + (again ? forward : Seconds{});
    // Half of a backward pass is assumed to compute the weight gradient.
    std::vector<BlockCost> all(blocks(),
                               {.forward = {.compute = forward, .matmul = forward, .all_reduces = 2},
                                .backward = {.compute = backward,
                                             .matmul = backward,
                                             .weight_gradient = layer_.backward * share / 2,
                                             .all_reduces = again ? 4 : 2},
                                .kept = layer_.output * (pass.sequence_parallel ? share : pass.sequences)});
    all.front() = all.back() = {};
    return all;
  }

  Bytes activation(const PassShape& pass, int /*block*/) const override {
    return layer_.output * pass.sequences;
  }
  double utilization_per_sequence() const override { return utilization_; }

  std::vector<Module> modules(const PassShape& pass) const override {
    return {{"layer", layers(), {layer_.params}, costs(pass)[1].kept}};
  }

 private:
  StatedLayer layer_;
  double utilization_;
};

}  // namespace

std::shared_ptr<const Model> stated_model(int layers, const StatedLayer& layer, int seq_len, const Gpu& gpu) {
  return std::make_shared<StatedModel>(layers, layer, seq_len, gpu);
}

}  // namespace elsim::inline model
