#include "sim/model/model.hpp"

#include <algorithm>
#include <utility>

#include "sim/base/lists.hpp"

namespace elsim::inline model {

Model::Model(Outline outline) : outline_(std::move(outline)), params_before_(1) {
  for (const Params& block : outline_.params) {
    params_before_.push_back(params_before_.back());
    params_before_.back() += block;
  }
  if (outline_.layer_starts.empty()) {
    outline_.layer_starts = numbers_below(outline_.params.size());
    outline_.layer_starts.erase(outline_.layer_starts.begin());
  }
  if (outline_.experts == 0) outline_.active_params = params();
}

BlockRange Model::layer_blocks(int first, int end) const {
  return {outline_.layer_starts[first], outline_.layer_starts[end]};
}

bool Model::starts_layer(int block) const { return std::ranges::binary_search(outline_.layer_starts, block); }

double Model::layers_in(BlockRange range) const {
  const std::vector<int>& starts = outline_.layer_starts;
  const auto layers_before = [&](int block) -> double {
    if (block <= starts.front()) return 0;
    if (block >= starts.back()) return layers();
    const auto next = std::ranges::upper_bound(starts, block);
    return static_cast<double>(next - starts.begin() - 1) + 1.0 * (block - next[-1]) / (*next - next[-1]);
  };
  return layers_before(range.end) - layers_before(range.first);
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
