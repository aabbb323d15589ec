#include "sim/state/snapshot.hpp"

#include <iterator>
#include <utility>

namespace elsim::state {

namespace {

// With more needed shards than this, a search takes more time than it saves.
constexpr std::size_t most_searched = 256;
// The holders of one slice that a search finds for each needed shard, besides the nearby ones.
constexpr std::size_t holders_per_shard = 64;

/// Appends what the search finds among those shards of the snapshot, which all have the same slice.
void collect_alike(const Snapshot& snapshot, std::span<const int> alike, const HolderSearch& search,
                   ShardMap& into) {
  const std::size_t enough = into.size() + (search.is_nearby ? holders_per_shard * search.needed->size() : 1);
  const auto is_nearby = [&](int index) {
    const int listed = snapshot.shards->all()[index].place.node;
    const int node = snapshot.nodes ? (*snapshot.nodes)[listed] : listed;
    return node >= 0 && search.is_nearby(node);
  };
  for (const int index : alike) {
    if (into.size() >= enough && !search.is_nearby) return;
    if (into.size() >= enough && !is_nearby(index)) continue;
    if (const std::optional<Shard> shard = snapshot.intact(index)) into.push_back(*shard);
  }
}

}  // namespace

std::optional<Shard> Snapshot::intact(int index) const {
  Shard shard = shards->all()[index];
  if (nodes) shard.place.node = (*nodes)[shard.place.node];
  if ((arrived && !(*arrived)[index]) || shard.place.node < 0 || !damage.spares(shard.place))
    return std::nullopt;
  return shard;
}

void Snapshot::collect(ShardMap& into, const HolderSearch& search) const {
  if (!shards) return;
  if (search.needed != nullptr && search.needed->size() <= most_searched) {
    for (const std::span<const int> alike : shards->near(*search.needed))
      collect_alike(*this, alike, search, into);
    return;
  }
  const ShardMap& all = shards->all();
  if (nodes || arrived) {
    for (int index = 0; index < std::ssize(all); ++index) {
      if (const std::optional<Shard> shard = intact(index)) into.push_back(*shard);
    }
    return;
  }
  // Few shards are damaged, so the intact ones between them are copied in bulk.
  std::vector<int> gone;
  for (const int node : damage.gpus) {
    std::ranges::copy_if(shards->on_node(node), std::back_inserter(gone),
                         [&](int index) { return !intact(index); });
  }
  std::ranges::sort(gone);
  gone.push_back(static_cast<int>(all.size()));
  into.reserve(into.size() + all.size());
  for (int first = 0; const int end : gone)
    into.insert(into.end(), all.begin() + std::exchange(first, end + 1), all.begin() + end);
}

ShardMap Snapshot::absent() const {
  ShardMap gone;
  if (!shards) return gone;
  const auto add = [&](int index) {
    if (!intact(index)) gone.push_back(shards->all()[index]);
  };
  if (arrived) {
    for (int index = 0; index < std::ssize(shards->all()); ++index) add(index);
  } else {
    for (const int node : damage.gpus) std::ranges::for_each(shards->on_node(node), add);
  }
  return gone;
}

void Snapshot::expand() {
  if (!shards) return;
  if (const int width = shards->symmetry().width; arrived && width > 1) {
    auto each = std::make_shared<std::vector<bool>>();
    for (const bool is_there : *arrived) each->insert(each->end(), width, is_there);
    arrived = std::move(each);
  }
  shards = shards->expanded();
}

}  // namespace elsim::state
