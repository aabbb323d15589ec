#include "sim/state/cells.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace elsim::state {
namespace {

/// Records that a place holds or needs the fraction [from, to) of a row of blocks.
struct Claim {
  double from = 0;
  double to = 1;
  Place place;
  bool needs = false;
};

/// The claims on one kind and part of the state, grouped into rows. A row is a range of blocks inside which
/// no slice's block range begins or ends.
class Rows {
 public:
  void cut(BlockRange blocks) {
    if (blocks == last_) return;
    last_ = blocks;
    for (const int edge : {blocks.first, blocks.end}) {
      const auto at = std::ranges::lower_bound(edges_, edge);
      if (at == edges_.end() || *at != edge) edges_.insert(at, edge);
    }
  }

  /// Adds the shard's claim to each row that it covers. Make all cuts first, then add all needs, and only
  /// then the holders, so that rows which no place needs stay empty.
  void claim(const Shard& shard, bool needs) {
    const Slice& slice = shard.slice;
    if (rows_.empty() || slice.blocks != last_) {
      rows_.resize(edges_.size());
      last_ = slice.blocks;
      first_row_ = std::ranges::lower_bound(edges_, slice.blocks.first) - edges_.begin();
    }
    for (auto row = first_row_; edges_[row] < slice.blocks.end; ++row) {
      if (needs || !rows_[row].empty()) rows_[row].push_back({slice.from, slice.to, shard.place, needs});
    }
  }

  template <class Visit>
  void for_each(Visit visit) {
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      if (!rows_[row].empty()) visit(BlockRange{edges_[row], edges_[row + 1]}, rows_[row]);
    }
  }

 private:
  BlockRange last_{-1, -1};
  std::ptrdiff_t first_row_ = 0;  // Index of the first row of `last_`.
  std::vector<int> edges_;
  std::vector<std::vector<Claim>> rows_;
};

void sort_unique(std::vector<Place>& places) {
  if (places.size() < 2) return;
  constexpr std::size_t few = 8;
  // The replicas arrive already sorted, followed by a few backup copies, so only the tail needs sorting.
  const auto rest = places.size() <= few ? places.begin() : std::ranges::is_sorted_until(places);
  std::ranges::sort(rest, places.end());
  if (rest != places.begin()) std::ranges::inplace_merge(places, rest);
  places.erase(std::ranges::unique(places).begin(), places.end());
}

/// Sweeps one row from boundary to boundary, and visits each cell that some place needs. The caller sets the
/// row's blocks in `cell`, and passes their total size as `whole`.
void sweep(std::vector<Claim>& claims, Bytes whole, Cell& cell,
           const std::function<void(const Cell&)>& visit) {
  if (!std::ranges::is_sorted(claims, {}, &Claim::from)) std::ranges::stable_sort(claims, {}, &Claim::from);
  std::vector<Claim> open;
  double at = 0;
  for (auto next = claims.begin(); next != claims.end() || !open.empty();) {
    if (open.empty()) at = next->from;
    for (; next != claims.end() && next->from == at; ++next) open.push_back(*next);
    double end = next == claims.end() ? std::numeric_limits<double>::infinity() : next->from;
    cell.holders.clear();
    cell.needers.clear();
    for (const Claim& claim : open) {
      end = std::min(end, claim.to);
      (claim.needs ? cell.needers : cell.holders).push_back(claim.place);
    }
    if (!cell.needers.empty() && end > at) {
      cell.slice.from = at;
      cell.slice.to = end;
      cell.size = whole * (end - at);
      sort_unique(cell.holders);
      sort_unique(cell.needers);
      visit(cell);
    }
    at = end;
    std::erase_if(open, [&](const Claim& claim) { return claim.to <= at; });
  }
}

}  // namespace

void for_each_cell(const Workload& workload, const ShardMap& held, const ShardMap& needed,
                   const std::function<void(const Cell&)>& visit) {
  std::array<std::array<Rows, parts.size()>, state_kinds.size()> all;
  const auto rows_of = [&](const Slice& slice) -> Rows& {
    return all[static_cast<std::size_t>(slice.kind)][static_cast<std::size_t>(slice.part)];
  };
  for (const ShardMap* shards : {&held, &needed}) {
    for (const Shard& shard : *shards) rows_of(shard.slice).cut(shard.slice.blocks);
  }
  for (const Shard& shard : needed) rows_of(shard.slice).claim(shard, true);
  for (const Shard& shard : held) rows_of(shard.slice).claim(shard, false);

  Cell cell;
  for (const StateKind kind : state_kinds) {
    for (const Part part : parts) {
      rows_of({kind, part}).for_each([&](BlockRange blocks, std::vector<Claim>& claims) {
        cell.slice = {kind, part, blocks};
        const Bytes whole = size_of(workload, cell.slice);
        if (whole > Bytes{}) sweep(claims, whole, cell, visit);
      });
    }
  }
}

ShardMap on_gpus(const ShardMap& shards) {
  ShardMap found;
  found.reserve(shards.size());
  std::ranges::copy_if(shards, std::back_inserter(found),
                       [](const Shard& shard) { return shard.place.is_gpu(); });
  return found;
}

ShardMap on_nodes(ShardMap shards, const std::vector<int>& nodes) {
  for (Shard& shard : shards) shard.place.node = nodes[shard.place.node];
  return shards;
}

ShardMap whole_state(const Workload& workload, Place place) {
  ShardMap all;
  for (const StateKind kind : state_kinds) {
    for (const Part part : parts) all.push_back({{kind, part, {0, workload.model->blocks()}}, place});
  }
  return all;
}

}  // namespace elsim::state
