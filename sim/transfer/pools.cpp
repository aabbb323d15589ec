#include "sim/transfer/pools.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "sim/state/cells.hpp"
#include "sim/state/node_index.hpp"

namespace elsim::transfer {
namespace {

bool is_live_weights(const Shard& shard) {
  return shard.slice.kind == StateKind::weights && shard.place.is_gpu();
}

/// Renumbers the candidates of a pool that has too few. On a tie, a candidate takes the slot that matches its
/// position among all candidates. If all those slots belong to this pool, each candidate gets the index of
/// its slot, and the other entries become -1.
void leave_gaps(Pool& pool, const std::vector<int>& positions) {
  std::vector<int> numbers;
  std::vector<int> candidates(pool.slots.size(), -1);
  for (const int node : pool.candidates) {
    const auto slot = std::ranges::lower_bound(pool.slots, positions[node]);
    if (slot == pool.slots.end() || *slot != positions[node]) return;
    candidates[numbers.emplace_back(static_cast<int>(slot - pool.slots.begin()))] = node;
  }
  pool.candidates = std::move(candidates);
  for (Shard& shard : pool.held) shard.place.node = numbers[shard.place.node];
}

/// Sorts slots and candidates into pools by their weights, and checks that the pools can be solved
/// separately.
class Pooler {
 public:
  Pooler(const Workload& workload, const ShardMap& held, const ShardMap& needed)
      : workload_(workload), held_(held), needed_(needed), held_on_(held), needed_on_(needed) {}

  void add_slot(int slot) {
    const auto [entry, added] = numbers_.try_emplace(weights_on(needed_, needed_on_, slot), pools_.size());
    if (added) {
      pools_.emplace_back();
      weights_.push_back(&entry->first);
    }
    Pool& pool = pools_[entry->second];
    for (const int index : needed_on_[slot]) {
      const auto& [slice, place] = needed_[index];
      if (slice.kind != StateKind::weights)
        pool.needed.push_back({slice, {static_cast<int>(pool.slots.size()), place.gpu}});
    }
    pool.slots.push_back(slot);
  }

  /// Adds a candidate. All slots must have been added before.
  void add_candidate(int node) {
    const auto entry = numbers_.find(weights_on(held_, held_on_, node));
    const std::size_t own = entry == numbers_.end() ? pools_.size() : entry->second;
    Bytes foreign;
    for (const int index : held_on_[node]) {
      const auto& [slice, place] = held_[index];
      const Interest& interest = interest_in(slice);
      const bool wanted = std::ranges::binary_search(interest.pools, own);
      if (interest.pools.size() > (wanted ? 1 : 0)) foreign += interest.whole * (slice.to - slice.from);
      if (wanted && slice.kind != StateKind::weights)
        pools_[own].held.push_back({slice, {static_cast<int>(pools_[own].candidates.size()), place.gpu}});
    }
    most_foreign_ = std::max(most_foreign_, foreign);
    if (own < pools_.size()) pools_[own].candidates.push_back(node);
    has_stray_ |= own == pools_.size() && foreign > Bytes{};
  }

  std::optional<std::vector<Pool>> finish(const std::vector<int>& candidates) && {
    const auto lacks = [](const Pool& pool) { return pool.candidates.size() < pool.slots.size(); };
    const auto spares = [](const Pool& pool) { return pool.candidates.size() > pool.slots.size(); };
    if (std::ranges::any_of(pools_, lacks) && (has_stray_ || std::ranges::any_of(pools_, spares)))
      return std::nullopt;
    for (const std::vector<Slice>* weights : weights_) {
      if (size_at_least(*weights) <= most_foreign_) return std::nullopt;
    }
    std::vector<int> positions(std::ranges::max(candidates) + 1);
    for (int position = 0; const int node : candidates) positions[node] = position++;
    for (Pool& pool : pools_) {
      if (lacks(pool)) leave_gaps(pool, positions);
    }
    return std::move(pools_);
  }

 private:
  /// Which pools need one kind and part of the state of a block range, and the size of that state.
  struct Interest {
    std::vector<std::size_t> pools;  // The pools that need any of the blocks.
    Bytes whole;
  };

  const std::vector<Slice>& weights_on(const ShardMap& shards, const state::NodeIndex& index, int node) {
    slices_.clear();
    for (const int each : index[node]) {
      if (is_live_weights(shards[each])) slices_.push_back(shards[each].slice);
    }
    std::ranges::sort(slices_);
    slices_.erase(std::ranges::unique(slices_).begin(), slices_.end());
    return slices_;
  }

  /// Returns a lower bound on the size of the union of sorted slices, by skipping each slice that overlaps an
  /// earlier one.
  Bytes size_at_least(const std::vector<Slice>& slices) const {
    Bytes total;
    for (auto slice = slices.begin(); slice != slices.end(); ++slice) {
      const auto shares = [&](const Slice& other) { return state::overlap(other, *slice); };
      if (std::none_of(slices.begin(), slice, shares)) total += size_of(workload_, *slice);
    }
    return total;
  }

  const Interest& interest_in(const Slice& slice) {
    auto& known = interests_[static_cast<std::size_t>(slice.kind)][static_cast<std::size_t>(slice.part)];
    const auto [entry, added] = known.try_emplace(slice.blocks);
    if (!added) return entry->second;
    entry->second.whole = size_of(workload_, {slice.kind, slice.part, slice.blocks});
    for (std::size_t pool = 0; pool < pools_.size(); ++pool) {
      if (std::ranges::any_of(*weights_[pool],
                              [&](const Slice& own) { return state::overlap(own.blocks, slice.blocks); }))
        entry->second.pools.push_back(pool);
    }
    return entry->second;
  }

  const Workload& workload_;
  const ShardMap& held_;
  const ShardMap& needed_;
  state::NodeIndex held_on_;
  state::NodeIndex needed_on_;
  std::map<std::vector<Slice>, std::size_t> numbers_;
  std::vector<const std::vector<Slice>*> weights_;  // The weights that each pool needs.
  std::vector<Pool> pools_;
  std::array<std::array<std::map<BlockRange, Interest>, parts.size()>, state_kinds.size()> interests_;
  std::vector<Slice> slices_;  // Scratch space for `weights_on`.
  Bytes most_foreign_;
  bool has_stray_ = false;  // Whether a candidate outside all pools holds state that a pool needs.
};

}  // namespace

std::optional<std::vector<Pool>> split_into_pools(const Workload& workload, const ShardMap& held,
                                                  const ShardMap& needed, int slots,
                                                  const std::vector<int>& candidates) {
  Pooler pooler(workload, held, needed);
  for (int slot = 0; slot < slots; ++slot) pooler.add_slot(slot);
  for (const int node : candidates) pooler.add_candidate(node);
  return std::move(pooler).finish(candidates);
}

bool alike(const Workload& workload, const Pool& one, const Pool& other) {
  if (one.needed.empty() || other.needed.empty()) return false;
  const BlockRange mine = one.needed.front().slice.blocks;
  const BlockRange theirs = other.needed.front().slice.blocks;
  const auto same = [&](const Shard& a, Shard b) {
    return std::exchange(b.slice.blocks, mine) == theirs && a == b;
  };
  const Params these = workload.model->params(mine);
  const Params those = workload.model->params(theirs);
  return one.candidates.size() == other.candidates.size() &&
         these.dense / these.total() == those.dense / those.total() &&
         std::ranges::equal(one.held, other.held, same) && std::ranges::equal(one.needed, other.needed, same);
}

}  // namespace elsim::transfer
