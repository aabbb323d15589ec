#include "sim/model/profiled.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace elsim::inline model {
namespace {

Model::Outline outline_of(const Profile& profile) {
  // Parameters are counted from the table with the smallest tp, which replicates the fewest weights.
  const auto& [key, table] = *std::ranges::min_element(
      profile.tables, {}, [](const auto& entry) { return std::pair(entry.first.tp, entry.first.algorithm); });
  Model::Outline outline{.layer_starts = profile.layer_starts};
  for (const int row : profile.rows) outline.params.push_back({table[row].weights * key.tp / profile.weight});
  return outline;
}

/// Returns the activations that an operator keeps. Some operators share their memory with a neighbour and
/// keep none, and attention dropout also keeps its mask.
Bytes activations_of(const ProfiledOperator& op) {
  const std::string& name = op.name;
  if (name.ends_with("attention-softmax") || name == "bn1" || name.ends_with("-bn3") ||
      (name.ends_with("-downsample") && name != "block-0-0-downsample"))
    return {};
  return name == "enc-attention-dropout" ? 1.5 * op.activations : op.activations;
}

/// A model whose times and sizes are looked up in measured profile tables.
class ProfiledModel final : public Model {
 public:
  ProfiledModel(Profile profile, int seq_len, const Gpu& gpu)
      : Model(outline_of(profile)),
        profile_(std::move(profile)),
        utilization_(6 * params() * seq_len / gpu.flops) {}

  std::optional<Refusal> refuses(const PassShape& pass) const override {
    if (pass.cp > 1) return Refusal{"cp", "a profile has no times for context parallelism"};
    if (pass.recompute != Recompute::none && pass.recompute != Recompute::full)
      return Refusal{"recompute", "a profile takes none or full"};
    for (int block = range_of(pass).first; block < range_of(pass).end; ++block) {
      const int replicas = pass.tp / choice(pass, block).tp;
      if (pass.sequences % replicas != 0)
        return Refusal{"micro_batch",
                       fmt::format("the {} replicas of operator {} cannot share {} sequences evenly",
                                   replicas, block, pass.sequences)};
      const ProfileKey key = key_of(pass, block);
      if (!profile_.tables.contains(key)) {
        return Refusal{"micro_batch",
                       fmt::format("the profile has no times for micro-batches of {} at tp {}: {} is missing",
                                   key.sequences, key.tp, profile_.file_of(key))};
      }
      if (const auto& failure = at(pass, block).failure) return Refusal{"micro_batch", *failure};
    }
    return std::nullopt;
  }

  double repeated_params(BlockRange range, int tp) const override {
    const auto table =
        std::ranges::find(profile_.tables, tp, [](const auto& entry) { return entry.first.tp; });
    if (table == profile_.tables.end()) return 0;
    Bytes each;
    for (int block = range.first; block < range.end; ++block)
      each += table->second[profile_.rows[block]].weights;
    return each * tp / profile_.weight - params(range).total();
  }

  std::vector<BlockCost> costs(const PassShape& pass) const override {
    std::vector<BlockCost> all(blocks());
    const BlockRange range = range_of(pass);
    for (int block = range.first; block < range.end; ++block) {
      const ProfiledOperator& op = at(pass, block);
      const bool again = choice(pass, block).recomputed;
      const bool dropped = again && recomputes(pass, block + 1) && !starts_recomputation(block + 1);
      const ReshardingTime resharding =
          block == range.first ? ReshardingTime{}
                               : resharding_time(profile_, running(pass, block - 1), running(pass, block));
      all[block] = {
          .forward = {.compute = op.forward + resharding.forward},
          .backward = {.compute = op.backward + resharding.backward + (again ? op.forward : Seconds{}),
                       .weight_gradient = op.weights > Bytes{} ? op.backward / 2 : Seconds{}},
          .kept = dropped ? Bytes{} : activations_of(op),
          .working = dropped ? activations_of(op) : Bytes{}};
    }
    return all;
  }

  Footprint footprint(const PassShape& pass, BlockRange range,
                      const std::vector<BlockCost>& costs) const override {
    if (range.first == range.end) return {};
    Footprint total{.kept = at(pass, range.first).input + costs[range.end - 1].working +
                            costs[range.end - 1].kept};
    Bytes run;  // The activations that one recomputation brings back.
    Bytes forward;
    Bytes backward;
    for (int block = range.first; block + 1 < range.end; ++block) {
      total.kept += costs[block].kept;
      // For a layout that lists its operators, Aceso also counts the output that the run keeps.
      const bool goes_on = recomputes(pass, block) && recomputes(pass, block + 1) &&
                           !(pass.operators.empty() && starts_recomputation(block + 1));
      run = goes_on ? run + activations_of(at(pass, block)) : Bytes{};
      total.once = std::max(total.once, run);
      if (starts_recomputation(block + 1)) run = {};
      forward = std::max(forward, at(pass, block).forward_reserved);
      backward = std::max(backward, at(pass, block).backward_reserved);
    }
    total.workspace = profile_.sums_reserves ? forward + backward : std::max(forward, backward);
    return total;
  }

  Bytes activation(const PassShape& pass, int block) const override {
    return message(pass, block) * running(pass, std::max(block - 1, range_of(pass).first)).replicas;
  }
  std::optional<Bytes> profiled_message(const PassShape& pass, int block) const override {
    return message(pass, block);
  }
  Bytes reserved(const Occupancy& occupancy) const override {
    return std::max(occupancy.weights, occupancy.workspace) + occupancy.gathered;
  }
  double utilization_per_sequence() const override { return utilization_; }

  /// Consecutive layers with the same operators form one module.
  std::vector<Module> modules(const PassShape& stage) const override {
    PassShape pass = stage;
    pass.operators.clear();
    if (refuses(pass))
      pass = {.sequences = profile_.tables.begin()->first.sequences, .tp = profile_.tables.begin()->first.tp};
    const std::vector<BlockCost> all = costs(pass);
    const auto of = [&](BlockRange range) {
      std::vector<Module> children;
      for (int block = range.first; block < range.end; ++block)
        children.push_back({at(pass, block).name, 1, params({block, block + 1}), all[block].kept});
      return children;
    };
    const auto first_row = [&](int layer) { return profile_.rows[profile_.layer_starts[layer]]; };
    std::vector<Module> tree{group("embedding", of({0, profile_.layer_starts.front()}))};
    for (int layer = 0; layer < layers(); ++layer) {
      if (layer > 0 && first_row(layer) == first_row(layer - 1)) {
        ++tree.back().count;
      } else {
        tree.push_back(group("layer", of(layer_blocks(layer, layer + 1))));
      }
    }
    tree.push_back(group("head", of({profile_.layer_starts.back(), blocks()})));
    return tree;
  }

 private:
  BlockRange range_of(const PassShape& pass) const {
    if (pass.operators.empty()) return {0, blocks()};
    return {pass.first_operator, pass.first_operator + static_cast<int>(pass.operators.size())};
  }

  OperatorChoice choice(const PassShape& pass, int block) const {
    if (!pass.operators.empty()) return pass.operators[block - pass.first_operator];
    const bool in_layer = block >= profile_.layer_starts.front() && block < profile_.layer_starts.back();
    return {pass.tp, 0, pass.recompute == Recompute::full && in_layer};
  }

  bool recomputes(const PassShape& pass, int block) const {
    return block < range_of(pass).end && choice(pass, block).recomputed;
  }

  /// Whether the block's input is kept even among recomputed blocks. That is so at the start of each layer,
  /// except in T5's decoder.
  bool starts_recomputation(int block) const {
    const std::string& name = profile_.tables.begin()->second[profile_.rows[block]].name;
    return starts_layer(block) && block < profile_.layer_starts.back() && !name.starts_with("dec-") &&
           !name.ends_with("final-layernorm");
  }

  ProfileKey key_of(const PassShape& pass, int block) const {
    const OperatorChoice own = choice(pass, block);
    return {pass.sequences / (pass.tp / own.tp), own.tp, own.algorithm};
  }

  RunningOperator running(const PassShape& pass, int block) const {
    const ProfileKey key = key_of(pass, block);
    return {&profile_.tables.at(key)[profile_.rows[block]], key, pass.tp / key.tp};
  }
  const ProfiledOperator& at(const PassShape& pass, int block) const {
    return *running(pass, block).measured;
  }

  Bytes message(const PassShape& pass, int block) const {
    return block == range_of(pass).first ? at(pass, block).input : at(pass, block - 1).output;
  }

  Profile profile_;
  double utilization_;
};

}  // namespace

std::shared_ptr<const Model> profiled_model(Profile profile, int seq_len, const Gpu& gpu) {
  return std::make_shared<ProfiledModel>(std::move(profile), seq_len, gpu);
}

}  // namespace elsim::inline model
