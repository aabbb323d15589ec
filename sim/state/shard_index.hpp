#pragma once

#include <map>
#include <memory>
#include <span>

#include "sim/state/node_index.hpp"

namespace elsim::state {

/// An immutable ShardMap, indexed by node and by blocks, so that a query about a few shards does not scan all
/// of them.
class ShardIndex : public std::enable_shared_from_this<ShardIndex> {
 public:
  ShardIndex(ShardMap shards, TpSymmetry symmetry);

  const ShardMap& all() const { return all_; }
  TpSymmetry symmetry() const { return symmetry_; }
  /// Returns the index without tp symmetry, so that every GPU's shards are listed. The result is cached.
  std::shared_ptr<const ShardIndex> expanded() const;
  int nodes() const { return by_node_.nodes(); }
  /// Returns the indices in `all()` of the shards on this node.
  std::span<const int> on_node(int node) const { return by_node_[node]; }
  /// Returns the indices in `all()` of the shards that overlap `needed`, in lists that each have one slice.
  std::vector<std::span<const int>> near(const ShardMap& needed) const;

 private:
  std::tuple<double, double, Part> order_in_row(int index) const {
    const Slice& slice = all_[index].slice;
    return {slice.from, slice.to, slice.part};
  }

  ShardMap all_;
  TpSymmetry symmetry_;
  mutable std::shared_ptr<const ShardIndex> expanded_;
  NodeIndex by_node_;
  /// The shards that have the same kind of state and the same block range.
  struct Row {
    std::vector<int> members;  // Indices in `all_`, sorted by `order_in_row`.
    double widest = 0;
  };
  std::map<std::pair<StateKind, BlockRange>, Row> by_blocks_;
};

using SharedShardMap = std::shared_ptr<const ShardIndex>;

inline SharedShardMap share(ShardMap shards, TpSymmetry symmetry = {}) {
  return std::make_shared<ShardIndex>(std::move(shards), symmetry);
}
/// These two functions index a placement's live shards and its backup copies. Both use tp symmetry where it
/// applies.
SharedShardMap share_live(const Placement& placement);
SharedShardMap share_copies(const Placement& placement, const ReplicationPlan& replication);

}  // namespace elsim::state
