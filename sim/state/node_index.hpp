#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "sim/layout/shard_map.hpp"

namespace elsim::state {

/// Maps each node to the indices of the items that are on it. Items with a negative node number, such as
/// shards in storage, are left out.
class NodeIndex {
 public:
  template <class Item, class NodeOf>
  NodeIndex(const std::vector<Item>& items, NodeOf node_of) {
    int last = -1;
    for (const Item& item : items) last = std::max(last, node_of(item));
    first_.resize(last + 2);
    for (const Item& item : items) {
      if (const int node = node_of(item); node >= 0) ++first_[node];
    }
    std::partial_sum(first_.begin(), first_.end(), first_.begin());
    members_.resize(first_.back());
    for (int i = static_cast<int>(items.size()); i-- > 0;) {
      if (const int node = node_of(items[i]); node >= 0) members_[--first_[node]] = i;
    }
  }
  explicit NodeIndex(const ShardMap& shards)
      : NodeIndex(shards, [](const Shard& shard) { return shard.place.node; }) {}

  /// Returns one more than the highest node number that has an item.
  int nodes() const { return static_cast<int>(first_.size()) - 1; }
  std::span<const int> operator[](int node) const {
    if (node < 0 || node >= nodes()) return {};
    return {members_.begin() + first_[node], members_.begin() + first_[node + 1]};
  }

 private:
  std::vector<int> first_;
  std::vector<int> members_;
};

}  // namespace elsim::state
