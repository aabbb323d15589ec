#include "sim/state/snapshot.hpp"

#include <iterator>
#include <utility>

namespace elsim::state {

std::optional<Shard> Snapshot::intact(int index) const {
  Shard shard = shards->all()[index];
  if (nodes) shard.place.node = (*nodes)[shard.place.node];
  if ((arrived && !(*arrived)[index]) || shard.place.node < 0 || !damage.spares(shard.place))
    return std::nullopt;
  return shard;
}

void Snapshot::collect(ShardMap& into, const ShardMap* needed) const {
  if (!shards) return;
  const auto add = [&](int index) {
    if (const std::optional<Shard> shard = intact(index)) into.push_back(*shard);
  };
  if (needed != nullptr) {
    const std::vector<int> near = shards->near(*needed);
    into.reserve(into.size() + near.size());
    std::ranges::for_each(near, add);
    return;
  }
  const ShardMap& all = shards->all();
  if (nodes || arrived) {
    for (int index = 0; index < std::ssize(all); ++index) add(index);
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
