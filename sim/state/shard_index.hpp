#pragma once

#include <map>
#include <memory>
#include <span>

#include "sim/state/node_index.hpp"

namespace elsim::state {

/// Holdings that never change, indexed so that a question about a few costs only as much as those.
class ShardIndex : public std::enable_shared_from_this<ShardIndex> {
 public:
  ShardIndex(ShardMap shards, TpSymmetry symmetry);

  const ShardMap& all() const { return all_; }
  TpSymmetry symmetry() const { return symmetry_; }
  /// The same with every GPU for itself. It is made once.
  std::shared_ptr<const ShardIndex> expanded() const;
  int nodes() const { return by_node_.nodes(); }
  /// These answer with places in `all`.
  std::span<const int> on_node(int node) const { return by_node_[node]; }
  /// Those that may have a piece of what is needed.
  std::vector<int> near(const ShardMap& needed) const;

 private:
  ShardMap all_;
  TpSymmetry symmetry_;
  mutable std::shared_ptr<const ShardIndex> expanded_;
  NodeIndex by_node_;
  /// The holdings of one kind of state of the same blocks.
  struct Row {
    std::vector<int> members;  // by where their slices begin
    double widest = 0;
  };
  std::map<std::pair<StateKind, BlockRange>, Row> by_blocks_;
};

using SharedShardMap = std::shared_ptr<const ShardIndex>;

inline SharedShardMap share(ShardMap shards, TpSymmetry symmetry = {}) {
  return std::make_shared<ShardIndex>(std::move(shards), symmetry);
}
/// These two are mirrored where they can be.
SharedShardMap share_live(const Placement& placement);
SharedShardMap share_copies(const Placement& placement, const ReplicationPlan& replication);

}  // namespace elsim::state
