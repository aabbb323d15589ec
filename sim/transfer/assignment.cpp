#include "sim/transfer/assignment.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "sim/state/cells.hpp"
#include "sim/state/node_index.hpp"
#include "sim/transfer/matching.hpp"
#include "sim/transfer/pools.hpp"
#include "sim/transfer/slice_requests.hpp"

namespace elsim::transfer {
namespace {

// A cell with more (slot, candidate) pairs than this is called wide. Wide cells are counted per group of
// slots and group of candidates instead of per pair.
constexpr std::size_t most_pairs = 64;

// State that a node has only in host memory counts slightly less than state on its GPUs, so that on a tie the
// node keeps its own slot.
constexpr double weight_in_host = 1 - 1e-9;

bool contains(const Slice& outer, const Slice& inner) {
  return state::overlap(outer, inner) && outer.blocks.first <= inner.blocks.first &&
         inner.blocks.end <= outer.blocks.end && outer.from <= inner.from && inner.to <= outer.to;
}

/// Returns the shards in hosts and on disks that add to what their nodes' GPUs hold, and the shards on those
/// GPUs that overlap them.
ShardMap beyond_gpus(const ShardMap& held) {
  const state::NodeIndex on_gpus = index_on_gpus(held);
  ShardMap found;
  for (const Shard& shard : held) {
    const std::span<const int> beside = on_gpus[shard.place.node];
    if (shard.place.is_gpu() ||
        std::ranges::any_of(beside, [&](int index) { return contains(held[index].slice, shard.slice); }))
      continue;
    found.push_back(shard);
    for (const int index : beside) {
      if (state::overlap(held[index].slice, shard.slice)) found.push_back(held[index]);
    }
  }
  return found;
}

/// Computes, for each slot and candidate, the bytes that need not move if the candidate takes the slot.
class Overlaps {
 public:
  Overlaps(const Workload& workload, const ShardMap& held, const ShardMap& needed, int slots,
           const std::vector<int>& candidates, double in_host)
      : positions_(std::ranges::max(candidates) + 1, -1),
        by_slot_(slots),
        wide_by_slot_(slots),
        wide_by_candidate_(candidates.size()) {
    for (int i = 0; i < std::ssize(candidates); ++i) positions_[candidates[i]] = i;
    // Hosts often hold small shards of the weights that many GPUs hold whole. They are counted apart, so that
    // they do not cut up the cells of those GPUs.
    state::for_each_cell(workload, state::on_gpus(held), needed,
                         [&](const state::Cell& cell) { add(cell, true, cell.size); });
    if (const ShardMap copies = beyond_gpus(held); !copies.empty())
      state::for_each_cell(workload, copies, needed,
                           [&](const state::Cell& cell) { add(cell, false, cell.size * in_host); });
  }

  MatchingProblem problem() {
    MatchingProblem problem{groups_of(wide_by_slot_), groups_of(wide_by_candidate_)};
    const std::map<std::pair<int, int>, Bytes> shared = shared_by_groups(problem);
    for (const auto& [groups, bytes] : shared)
      problem.groups.push_back({groups.first, groups.second, std::llround(bytes.value)});
    for (int slot = 0; slot < std::ssize(by_slot_); ++slot) {
      std::vector<Overlap>& overlaps = by_slot_[slot];
      std::ranges::stable_sort(overlaps, {}, &Overlap::candidate);
      for (auto next = overlaps.begin(); next != overlaps.end();) {
        const int candidate = next->candidate;
        const auto base = shared.find({problem.left_groups[slot], problem.right_groups[candidate]});
        Bytes bytes = base == shared.end() ? Bytes{} : base->second;
        for (; next != overlaps.end() && next->candidate == candidate; ++next) bytes += next->bytes;
        problem.members.push_back({slot, candidate, std::llround(bytes.value)});
      }
    }
    return problem;
  }

 private:
  struct Overlap {
    int candidate = 0;
    Bytes bytes;
  };

  /// Credits `size` to the candidates that hold the cell on a GPU, or else to those that hold it on none.
  void add(const state::Cell& cell, bool on_gpus, Bytes size) {
    candidates_.clear();
    for_each_node(cell.holders, [&](std::span<const Place> places) {
      const int node = places.front().node;
      if (places.back().is_gpu() == on_gpus && node >= 0 && node < std::ssize(positions_) &&
          positions_[node] >= 0)
        candidates_.push_back(positions_[node]);
    });
    if (candidates_.empty()) return;
    slots_.clear();
    for_each_node(cell.needers, [&](std::span<const Place> gpus) { slots_.push_back(gpus.front().node); });
    if (slots_.size() * candidates_.size() > most_pairs) {
      add_wide(size);
    } else {
      add_pairs(size);
    }
  }

  void add_pairs(Bytes size) {
    for (const int slot : slots_) {
      for (const int candidate : candidates_) {
        std::vector<Overlap>& overlaps = by_slot_[slot];
        if (overlaps.empty() || overlaps.back().candidate != candidate) overlaps.push_back({candidate});
        overlaps.back().bytes += size;
      }
    }
  }

  void add_wide(Bytes size) {
    const auto [entry, added] = wide_.try_emplace({candidates_, slots_});
    entry->second += size;
    if (!added) return;
    for (const int slot : slots_) wide_by_slot_[slot].push_back(wide_.size());
    for (const int candidate : candidates_) wide_by_candidate_[candidate].push_back(wide_.size());
  }

  /// Returns a group number for each slot or candidate. Members with the same wide cells share a group, and
  /// those with none get -1.
  static std::vector<int> groups_of(const std::vector<std::vector<std::size_t>>& members) {
    std::map<std::vector<std::size_t>, int> numbers;
    std::vector<int> groups;
    groups.reserve(members.size());
    for (const std::vector<std::size_t>& cells : members) {
      const int next = static_cast<int>(numbers.size());
      groups.push_back(cells.empty() ? -1 : numbers.try_emplace(cells, next).first->second);
    }
    return groups;
  }

  std::map<std::pair<int, int>, Bytes> shared_by_groups(const MatchingProblem& problem) const {
    const auto among = [](const std::vector<int>& members, const std::vector<int>& groups) {
      std::set<int> found;
      for (const int member : members) found.insert(groups[member]);
      return found;
    };
    std::map<std::pair<int, int>, Bytes> shared;
    for (const auto& [members, size] : wide_) {
      const std::set<int> holder_groups = among(members.first, problem.right_groups);
      for (const int needing : among(members.second, problem.left_groups)) {
        for (const int group : holder_groups) shared[{needing, group}] += size;
      }
    }
    return shared;
  }

  std::vector<int> positions_;  // Index of each node in the list of candidates, or -1.
  std::vector<std::vector<Overlap>> by_slot_;
  /// Total size of the wide cells, keyed by the candidates that hold them and the slots that need them.
  std::map<std::pair<std::vector<int>, std::vector<int>>, Bytes> wide_;
  std::vector<std::vector<std::size_t>> wide_by_slot_;
  std::vector<std::vector<std::size_t>> wide_by_candidate_;
  std::vector<int> slots_;  // `slots_` and `candidates_` are scratch space for the current cell.
  std::vector<int> candidates_;
};

/// Returns for each slot the index of the candidate that takes it, or -1 if the choice makes no difference.
std::vector<int> match(const Workload& workload, const ShardMap& held, const ShardMap& needed, int slots,
                       const std::vector<int>& candidates) {
  return best_matching(Overlaps(workload, held, needed, slots, candidates, weight_in_host).problem()).right;
}

/// Matches the slots and candidates of one pool. Every candidate of a pool already has the weights that its
/// slots need, so no candidate is left unused while a slot is open.
std::vector<int> match_in_pool(const Workload& workload, const Pool& pool) {
  const std::vector<int> candidates = numbers_below(pool.candidates.size());
  return fill_gaps(match(workload, pool.held, pool.needed, static_cast<int>(pool.slots.size()), candidates),
                   candidates);
}

}  // namespace

std::vector<int> assign_nodes(const Workload& workload, const ShardMap& held, const ShardMap& needed,
                              int slots, const std::vector<int>& candidates) {
  const std::optional<std::vector<Pool>> pools = split_into_pools(workload, held, needed, slots, candidates);
  if (!pools) {
    std::vector<int> nodes = match(workload, held, needed, slots, candidates);
    for (int& node : nodes) node = node < 0 ? -1 : candidates[node];
    return fill_gaps(std::move(nodes), candidates);
  }
  std::vector<int> nodes(slots);
  std::vector<std::pair<const Pool*, std::vector<int>>> solved;
  for (const Pool& pool : *pools) {
    auto known =
        std::ranges::find_if(solved, [&](const auto& other) { return alike(workload, *other.first, pool); });
    if (known == solved.end()) known = solved.emplace(known, &pool, match_in_pool(workload, pool));
    for (std::size_t slot = 0; const int taken : known->second)
      nodes[pool.slots[slot++]] = taken < 0 ? -1 : pool.candidates[taken];
  }
  return fill_gaps(std::move(nodes), candidates);
}

Bytes least_bytes(const Workload& workload, const ShardMap& held, const ShardMap& needed, int slots,
                  const std::vector<int>& candidates) {
  Bytes total;  // what would enter the slots if no state stayed in place
  state::for_each_cell(workload, held, needed, [&](const state::Cell& cell) {
    if (!cell.holders.empty())
      for_each_node(cell.needers, [&](std::span<const Place>) { total += cell.size; });
  });
  const MatchingProblem problem = Overlaps(workload, held, needed, slots, candidates, 1).problem();
  const Bytes left = total - Bytes{static_cast<double>(best_matching(problem).weight)};
  // Each slot's overlap was rounded to a whole byte, so less than a byte per slot is rounding error.
  return left.value < slots ? Bytes{} : left;
}

std::vector<int> fill_gaps(std::vector<int> nodes, const std::vector<int>& candidates) {
  std::vector<bool> free(std::ranges::max(candidates) + 1);
  for (const int node : candidates) free[node] = true;
  for (int& node : nodes) {
    if (node < 0 || node >= std::ssize(free) || !free[node]) node = -1;
    if (node >= 0) free[node] = false;
  }
  auto next = candidates.begin();
  for (int& node : nodes) {
    if (node >= 0) continue;
    next = std::find_if(next, candidates.end(), [&](int candidate) { return free[candidate]; });
    if (next != candidates.end()) node = *next++;
  }
  return nodes;
}

}  // namespace elsim::transfer
