#include "sim/model/model.hpp"

#include <algorithm>
#include <utility>

namespace elsim::inline model {

Model::Model(Outline outline) : outline_(std::move(outline)), params_before_(1) {
  for (const Params& block : outline_.params) {
    params_before_.push_back(params_before_.back());
    params_before_.back() += block;
  }
  if (outline_.experts == 0) outline_.active_params = params();
}

BlockRange Model::layer_blocks(int first, int end) const {
  return {1 + first * outline_.blocks_per_layer, 1 + end * outline_.blocks_per_layer};
}

bool Model::starts_layer(int block) const {
  return block > 0 && block <= layer_blocks(0, layers()).end && (block - 1) % outline_.blocks_per_layer == 0;
}

double Model::layers_in(BlockRange range) const {
  const BlockRange all = layer_blocks(0, layers());
  const int inside = std::min(range.end, all.end) - std::max(range.first, all.first);
  return static_cast<double>(std::max(inside, 0)) / outline_.blocks_per_layer;
}

Params Model::params(BlockRange range) const {
  const Params& before = params_before_[range.first];
  const Params& after = params_before_[range.end];
  return {after.dense - before.dense, after.experts - before.experts};
}

Footprint Model::footprint(const PassShape& /*shape*/, BlockRange range,
                           const std::vector<BlockCost>& costs) const {
  Footprint total;
  for (int block = range.first; block < range.end; ++block) {
    total.kept += costs[block].kept;
    total.workspace = std::max(total.workspace, costs[block].working);
  }
  return total;
}

Module group(std::string name, std::vector<Module> children, int count) {
  Module parent{std::move(name), count, {}, {}, std::move(children)};
  for (const Module& child : parent.children) {
    parent.params += child.params * child.count;
    parent.kept += child.count * child.kept;
  }
  return parent;
}

}  // namespace elsim::inline model
