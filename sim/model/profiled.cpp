#include "sim/model/profiled.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace elsim::inline model {
namespace {

constexpr Bytes profiled_weight{2};  // Size of one weight. Profiles are measured in fp16.

int operators_per_layer(const ProfileTable& table) {
  return static_cast<int>(table.operators.size()) - 1 - closing_operators;
}

/// Returns the row of the table that describes `block`.
int row_of(const ProfileTable& table, int layers, int block) {
  const int per_layer = operators_per_layer(table);
  if (block == 0) return 0;
  return block <= layers * per_layer ? 1 + (block - 1) % per_layer : block - (layers - 1) * per_layer;
}

Model::Outline outline_of(int layers, const Profile& profile) {
  // Parameters are counted from the table with the smallest tp, which replicates the fewest weights.
  const auto& [shape, table] =
      *std::ranges::min_element(profile.tables, {}, [](const auto& entry) { return entry.first.second; });
  Model::Outline outline{.layers = layers, .blocks_per_layer = operators_per_layer(table)};
  for (int block = 0; block < 1 + layers * outline.blocks_per_layer + closing_operators; ++block) {
    outline.params.push_back(
        {table.operators[row_of(table, layers, block)].weights * shape.second / profiled_weight});
  }
  return outline;
}

/// Returns the activations that an operator keeps. Softmax works in place and keeps none, and attention
/// dropout also keeps its mask.
Bytes activations_of(const ProfiledOperator& op) {
  if (op.name.ends_with("attention-softmax")) return {};
  return op.name == "enc-attention-dropout" ? 1.5 * op.activations : op.activations;
}

/// A model whose times and sizes are looked up in measured profile tables.
class ProfiledModel final : public Model {
 public:
  ProfiledModel(int layers, Profile profile, int seq_len, const Gpu& gpu)
      : Model(outline_of(layers, profile)),
        profile_(std::move(profile)),
        utilization_(6 * params() * seq_len / gpu.flops) {}

  std::optional<Refusal> refuses(const PassShape& pass) const override {
    if (pass.cp > 1) return Refusal{"cp", "a profile has no times for context parallelism"};
    if (pass.recompute == Recompute::selective) return Refusal{"recompute", "a profile takes none or full"};
    const auto table = profile_.tables.find({pass.sequences, pass.tp});
    if (table == profile_.tables.end()) {
      return Refusal{"micro_batch",
                     fmt::format("the profile has no times for micro-batches of {} at tp {}: "
                                 "{}_mbs{}_tp{}_algo0.csv is missing",
                                 pass.sequences, pass.tp, profile_.prefix, pass.sequences, pass.tp)};
    }
    if (const auto& failure = table->second.failure) return Refusal{"micro_batch", *failure};
    return std::nullopt;
  }

  double repeated_params(BlockRange range, int tp) const override {
    const auto table =
        std::ranges::find(profile_.tables, tp, [](const auto& entry) { return entry.first.second; });
    if (table == profile_.tables.end()) return 0;
    Bytes each;
    for (int block = range.first; block < range.end; ++block)
      each += table->second.operators[row_of(table->second, layers(), block)].weights;
    return each * tp / profiled_weight - params(range).total();
  }

  std::vector<BlockCost> costs(const PassShape& pass) const override {
    std::vector<BlockCost> all;
    for (int block = 0; block < blocks(); ++block) {
      const ProfiledOperator& op = at(pass, block);
      const bool again = recomputes(pass, block);
      // A layer's last output is always kept, because the recomputation of the next layer starts from it.
      const bool ends_layer = block + 1 == blocks() || starts_layer(block + 1);
      const bool dropped = again && !ends_layer && recomputes(pass, block + 1);
      all.push_back({.forward = {.compute = op.forward},
                     .backward = {.compute = op.backward + (again ? op.forward : Seconds{}),
                                  .weight_gradient = op.weights > Bytes{} ? op.backward / 2 : Seconds{}},
                     .kept = dropped ? Bytes{} : activations_of(op),
                     .working = dropped ? activations_of(op) : Bytes{}});
    }
    return all;
  }

  Footprint footprint(const PassShape& pass, BlockRange range,
                      const std::vector<BlockCost>& costs) const override {
    if (range.first == range.end) return {};
    Footprint total{.kept = at(pass, range.first).input + costs[range.end - 1].working +
                            costs[range.end - 1].kept};
    Bytes run;
    Bytes forward;
    Bytes backward;
    for (int block = range.first; block + 1 < range.end; ++block) {
      total.kept += costs[block].kept;
      run = costs[block].kept > Bytes{} ? Bytes{} : run + costs[block].working;
      total.once = std::max(total.once, run);
      forward = std::max(forward, at(pass, block).forward_reserved);
      backward = std::max(backward, at(pass, block).backward_reserved);
    }
    total.workspace = forward + backward;
    return total;
  }

  Bytes activation(const PassShape& pass, int block) const override {
    return at(pass, std::max(block - 1, 0)).output;
  }
  Bytes reserved(const Occupancy& occupancy) const override {
    return std::max(occupancy.weights, occupancy.workspace) + occupancy.gathered;
  }
  double utilization_per_sequence() const override { return utilization_; }

  std::vector<Module> modules(const PassShape& pass) const override {
    const std::vector<BlockCost> all = costs(pass);
    const auto of = [&](BlockRange range) {
      std::vector<Module> children;
      for (int block = range.first; block < range.end; ++block) {
        children.push_back({at(pass, block).name, 1, params({block, block + 1}), all[block].kept});
      }
      return children;
    };
    return {group("embedding", of({0, 1})), group("layer", of(layer_blocks(0, 1)), layers()),
            group("head", of({blocks() - closing_operators, blocks()}))};
  }

 private:
  const ProfiledOperator& at(const PassShape& pass, int block) const {
    const ProfileTable& table = profile_.tables.at({pass.sequences, pass.tp});
    return table.operators[row_of(table, layers(), block)];
  }

  bool recomputes(const PassShape& pass, int block) const {
    if (!pass.recomputed.empty()) return pass.recomputed[block];
    return pass.recompute == Recompute::full && layers_in({block, block + 1}) > 0;
  }

  Profile profile_;
  double utilization_;
};

}  // namespace

std::shared_ptr<const Model> profiled_model(int layers, Profile profile, int seq_len, const Gpu& gpu) {
  return std::make_shared<ProfiledModel>(layers, std::move(profile), seq_len, gpu);
}

}  // namespace elsim::inline model
