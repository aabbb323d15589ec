#include "sim/layout/shares.hpp"

#include <algorithm>
#include <numeric>

namespace elsim::inline layout {

bool borrows_embedding(const Model& model, const Layout& layout, int stage) {
  const Position at = layout.position(stage);
  return model.tied() && at.index > 0 && stage == at.last() && !layout.is_bidirectional();
}

std::vector<BlockRange> held_blocks(const Model& model, const Layout& layout, int stage, bool embeddings) {
  std::vector<BlockRange> ranges = layout.chunks_of(stage);
  if (borrows_embedding(model, layout, stage)) ranges.push_back({0, 1});
  if (!embeddings) {
    BlockRange layers = model.layer_blocks(0, model.layers());
    if (model.tied()) layers.end = model.blocks();
    for (BlockRange& range : ranges)
      range = {std::max(range.first, layers.first), std::min(range.end, layers.end)};
  }
  std::erase_if(ranges, [](BlockRange range) { return range.first >= range.end; });
  return ranges;
}

Params held_params(const Model& model, const Layout& layout, int stage, bool embeddings) {
  Params total;
  for (const BlockRange blocks : held_blocks(model, layout, stage, embeddings))
    total += resident_params(model, layout.stage(stage), blocks);
  return total;
}

Params resident_params(const Model& model, const Stage& stage, BlockRange blocks) {
  Params total;
  for (const auto& [range, tp] : stage.by_tp(blocks)) {
    Params own = model.params(range);
    own.dense += model.repeated_params(range, tp);
    total += own * (1.0 * stage.tp / tp);
  }
  return total;
}

PartGrid expert_grid(int tp, int cp, int dp, ExpertSizes sizes) {
  if (sizes.tp > 0) return {sizes.tp, sizes.ep, sizes.tp};
  return {tp, sizes.ep, dp % sizes.ep == 0 ? tp * cp : tp};
}

PartGrid grid_of(const Layout& layout, int stage, Part part) {
  const int tp = layout.stage(stage).tp;
  if (part == Part::dense) return {tp, 1, tp};
  return expert_grid(tp, layout.options.cp, layout.replicas(stage), {layout.ep, layout.options.etp});
}

Sharding sharding_of(const Layout& layout, int stage, Part part) {
  const ParallelOptions& options = layout.options;
  const int peers =
      layout.replicas(stage) * options.cp * layout.stage(stage).tp / grid_of(layout, stage, part).pieces();
  const int group = options.zero == 0 ? 1 : std::gcd(peers, options.shard_group);
  const auto from = [&](int zero) { return options.zero >= zero ? group : 1; };
  return {peers, group, from(3), from(2), options.shard_master ? group : 1, group};
}

Shares shares_of(const Layout& layout, int stage, const Params& params) {
  Shares shares;
  for (const Part part : parts) {
    const double run = params.of(part) / grid_of(layout, stage, part).pieces();
    const Sharding cuts = sharding_of(layout, stage, part);
    shares.run += run;
    shares.weights += run / cuts.weights;
    shares.gradients += run / cuts.gradients;
    shares.master += run / cuts.master;
    shares.moments += run / cuts.moments;
  }
  return shares;
}

Shares held_shares(const Model& model, const Layout& layout, int stage, bool embeddings) {
  return shares_of(layout, stage, held_params(model, layout, stage, embeddings));
}

}  // namespace elsim::inline layout
