#include "sim/state/shard_index.hpp"

#include <algorithm>
#include <set>

#include "sim/base/lists.hpp"
#include "sim/state/cells.hpp"

namespace elsim::state {

ShardIndex::ShardIndex(ShardMap shards, TpSymmetry symmetry)
    : all_(std::move(shards)), symmetry_(symmetry), by_node_(all_) {
  auto last = by_blocks_.end();
  for (int i = 0; i < std::ssize(all_); ++i) {
    const Slice& slice = all_[i].slice;
    const std::pair key(slice.kind, slice.blocks);
    if (last == by_blocks_.end() || last->first != key) last = by_blocks_.try_emplace(key).first;
    last->second.members.push_back(i);
    last->second.widest = std::max(last->second.widest, slice.to - slice.from);
  }
  for (auto& [_, row] : by_blocks_)
    std::ranges::stable_sort(row.members, {}, [&](int i) { return order_in_row(i); });
}

SharedShardMap ShardIndex::expanded() const {
  if (symmetry_ == TpSymmetry{}) return shared_from_this();
  if (!expanded_) expanded_ = share(elsim::expanded(all_, symmetry_));
  return expanded_;
}

std::vector<std::span<const int>> ShardIndex::near(const ShardMap& needed) const {
  std::vector<std::span<const int>> found;
  const auto order = [&](int index) { return order_in_row(index); };
  for (const auto& [key, row] : by_blocks_) {
    std::set<std::pair<double, double>> wanted;
    for (const auto& [slice, _] : needed) {
      if (slice.kind == key.first && overlap(slice.blocks, key.second)) wanted.emplace(slice.from, slice.to);
    }
    auto next = row.members.begin();
    for (const auto& [from, to] : wanted) {
      next = std::ranges::lower_bound(next, row.members.end(), from - row.widest, {},
                                      [&](int i) { return all_[i].slice.from; });
      while (next != row.members.end() && all_[*next].slice.from < to) {
        const std::span alike(next,
                              std::ranges::upper_bound(next, row.members.end(), order(*next), {}, order));
        if (all_[*next].slice.to > from) found.push_back(alike);
        next += std::ssize(alike);
      }
    }
  }
  return found;
}

SharedShardMap share_live(const Placement& placement) {
  const TpSymmetry symmetry = tp_symmetry_of(placement.workload(), placement.layout());
  return share(live_shards(placement, symmetry), symmetry);
}

SharedShardMap share_copies(const Placement& placement, const ReplicationPlan& replication) {
  const TpSymmetry symmetry = tp_symmetry_of(placement, replication);
  return share(replicated_shards(placement, replication, symmetry), symmetry);
}

}  // namespace elsim::state
