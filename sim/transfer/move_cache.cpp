#include "sim/transfer/move_cache.hpp"

#include <bit>
#include <functional>

#include "sim/step/symmetry.hpp"
#include "sim/transfer/assignment.hpp"

namespace elsim::transfer {
namespace {

/// A 128-bit hash of a sequence of lists.
struct Hasher {
  std::array<Colour, 2> digest{0, 1};

  void add(Colour first, Colour second) {
    digest = {mix(digest[0], first) ^ digest[1], mix(digest[0] + digest[1], second)};
  }
  static Colour pair(int high, int low) {
    return Colour{static_cast<std::uint32_t>(high)} << 32U | static_cast<std::uint32_t>(low);
  }

  Hasher& add(Bandwidth bandwidth) {
    add(std::bit_cast<Colour>(bandwidth.value), 0);
    return *this;
  }
  Hasher& add(const std::vector<int>& numbers) {
    add(numbers.size(), 0);
    for (const int number : numbers) add(number, 0);
    return *this;
  }
  /// `number` gives the number to hash for each node.
  template <class Number = std::identity>
  Hasher& add(const ShardMap& shards, Number number = {}) {
    add(shards.size(), 0);
    for (const auto& [slice, place] : shards) {
      add(pair(slice.blocks.first, slice.blocks.end),
          pair(place.is_storage() ? -1 : number(place.node), place.gpu));
      add(std::bit_cast<Colour>(slice.from), std::bit_cast<Colour>(slice.to));
      add(static_cast<Colour>(slice.kind), static_cast<Colour>(slice.part));
    }
    return *this;
  }
};

}  // namespace

/// A long study keeps meeting new moves, so the cache is emptied when it is full.
void MoveCache::make_room(std::size_t nodes) {
  constexpr std::size_t most_nodes = 16'000'000;
  constexpr std::size_t entry_overhead = 256;
  size_ += nodes + entry_overhead;
  if (size_ <= most_nodes) return;
  assignments_.clear();
  moves_.clear();
  size_ = 0;
}

std::vector<int> MoveCache::assign(const Layout& layout, const ShardMap& held, const ShardMap& needed,
                                   const std::vector<int>& candidates, const std::vector<int>& racks) {
  std::pair key(Hasher().add(held).add(needed).add(candidates).add(racks).digest, layout);
  if (const auto known = assignments_.find(key); known != assignments_.end()) return known->second;
  make_room(candidates.size());
  return assignments_[std::move(key)] = assign_in_groups(*workload_, layout, held, needed, candidates, racks);
}

Move MoveCache::price(const Fabric& fabric, const ShardMap& held, const ShardMap& needed, Load load) {
  // Only the order of the nodes that take part matters, so the key counts no others. A load from storage is
  // then the same move whichever node has failed.
  std::vector<int> numbers(fabric.nodes(), -1);
  for (const ShardMap* shards : {&held, &needed}) {
    for (const Shard& shard : *shards) {
      if (!shard.place.is_storage()) numbers[shard.place.node] = 0;
    }
  }
  std::vector<int> nodes;
  std::vector<int> racks;
  for (int node = 0; node < fabric.nodes(); ++node) {
    if (numbers[node] < 0) continue;
    numbers[node] = static_cast<int>(nodes.size());
    nodes.push_back(node);
    racks.push_back(fabric.rack(node));
  }
  // Racks without links of their own only decide the order of a ring.
  if (!workload_->cluster.racks.have_links() && std::ranges::is_sorted(racks)) racks.clear();
  const std::vector options{fabric.width(), static_cast<int>(load)};
  const auto number = [&](int node) { return numbers[node]; };
  Hasher hasher;
  const std::pair key(hasher.add(held, number).add(needed, number).add(racks).add(options).digest,
                      fabric.software());
  const Storage& storage = workload_->cluster.storage;
  const std::pair key_with_storage(hasher.add(storage.read).add(storage.write).digest, fabric.software());
  auto known = moves_.find(key);
  if (known == moves_.end()) known = moves_.find(key_with_storage);
  if (known == moves_.end()) {
    Move move = plan_move(*workload_, fabric, held, needed, fidelity_, load);
    move.plan = {.is_complete = move.plan.is_complete};
    move.staging.parking = {};
    std::ranges::transform(move.senders, move.senders.begin(), number);
    make_room(move.senders.size());
    const auto& own_key = move.depends_on_storage ? key_with_storage : key;
    known = moves_.emplace(own_key, std::move(move)).first;
  }
  Move move = known->second;
  for (int& sender : move.senders) sender = nodes[sender];
  return move;
}

}  // namespace elsim::transfer
