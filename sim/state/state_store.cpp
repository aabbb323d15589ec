#include "sim/state/state_store.hpp"

#include <ranges>

#include "sim/base/lists.hpp"
#include "sim/state/cells.hpp"

namespace elsim::state {
namespace {

/// The part of some needed state that has no holder.
struct Gaps {
  std::optional<BlockRange> span;
  bool in_weights = false;
};

Gaps gaps_in(const Workload& workload, const ShardMap& held, const ShardMap& needed) {
  Gaps gaps;
  for_each_cell(workload, held, needed, [&](const Cell& cell) {
    if (!cell.holders.empty()) return;
    const BlockRange before = gaps.span.value_or(cell.slice.blocks);
    gaps.span = {std::min(before.first, cell.slice.blocks.first),
                 std::max(before.end, cell.slice.blocks.end)};
    gaps.in_weights |= cell.slice.kind == StateKind::weights;
  });
  return gaps;
}

bool is_weights(const Shard& shard) { return shard.slice.kind == StateKind::weights; }

void insert_sorted(std::vector<int>& nodes, int node) {
  const auto at = std::ranges::lower_bound(nodes, node);
  if (at == nodes.end() || *at != node) nodes.insert(at, node);
}

Snapshot snapshot_of_copies(SharedShardMap copies, Version version) {
  if (copies->all().empty()) return {};
  const Tier tier = copies->all().front().place.is_gpu() ? Tier::gpu : Tier::host;
  return {std::move(copies), version, tier};
}

/// Gives the snapshot's nodes their numbers in a new placement: node i becomes `numbers[i]`.
void renumber(Snapshot& snapshot, const std::vector<int>& numbers) {
  if (!snapshot.shards) return;
  const auto renumbered = [&](std::vector<int> nodes) {
    for (int& node : nodes) node = node >= 0 && node < std::ssize(numbers) ? numbers[node] : -1;
    return nodes;
  };
  std::vector<int> nodes = snapshot.nodes ? *snapshot.nodes : numbers_below(snapshot.shards->nodes());
  snapshot.nodes = std::make_shared<std::vector<int>>(renumbered(std::move(nodes)));
  for (std::vector<int>* damaged : {&snapshot.damage.gpus, &snapshot.damage.hosts})
    std::ranges::sort(*damaged = renumbered(*damaged));
}

}  // namespace

template <class Store, class Visit>
void StateStore::for_each_snapshot(Store& store, Visit visit) {
  visit(store.live_);
  visit(store.copies_);
  std::ranges::for_each(store.older_, visit);
  std::ranges::for_each(store.checkpoints_, visit);
}

template <class Condition>
void StateStore::drop_if(Condition condition) {
  if (condition(live_)) live_ = {.version = live_.version};
  if (condition(copies_)) copies_ = {};
  std::erase_if(older_, condition);
  std::erase_if(checkpoints_, condition);
}

StateStore::StateStore(const Workload& workload, SharedShardMap live, SharedShardMap copies)
    : workload_(&workload), live_{std::move(live)}, copies_(snapshot_of_copies(std::move(copies), 0)) {}

void StateStore::train_to(Version version, bool copies_follow) {
  if (copies_follow && copies_.shards && copies_.version == live_.version) copies_.version = version;
  live_.version = version;
}

void StateStore::commit_copies(Version version, SharedShardMap copies) {
  copies_ = snapshot_of_copies(std::move(copies), version);
  older_.clear();
}

void StateStore::commit_checkpoint(Version version, Tier tier, SharedShardMap shards, std::int64_t keep,
                                   std::int64_t count) {
  for (Snapshot& older : checkpoints_) older.age += older.tier == tier ? count : 0;
  std::erase_if(checkpoints_, [&](const Snapshot& older) { return older.tier == tier && older.age >= keep; });
  checkpoints_.push_back({std::move(shards), version, tier});
}

void StateStore::forget_superseded(const std::vector<Version>& bounds) {
  // Stores that differ only in the order in which their tiers committed should compare equal.
  std::ranges::stable_sort(checkpoints_, {}, &Snapshot::tier);
  for (std::size_t next = 1; next < checkpoints_.size(); ++next) {
    const Snapshot& older = checkpoints_[next - 1];
    const auto separates = [&](Version bound) {
      return older.version <= bound && bound < checkpoints_[next].version;
    };
    if (older.tier == checkpoints_[next].tier && std::ranges::none_of(bounds, separates))
      checkpoints_.erase(checkpoints_.begin() + static_cast<std::ptrdiff_t>(--next));
  }
}

void StateStore::lose(int node) {
  insert_sorted(failed_, node);
  crash(node);
  for_each_snapshot(*this, [&](Snapshot& snapshot) {
    if (snapshot.shards) insert_sorted(snapshot.damage.hosts, node);
  });
}

void StateStore::crash(int node) {
  for_each_snapshot(*this, [&](Snapshot& snapshot) {
    if (snapshot.shards) insert_sorted(snapshot.damage.gpus, node);
  });
}

void StateStore::destroy(Tier furthest) {
  drop_if([&](const Snapshot& snapshot) { return snapshot.tier <= furthest; });
}

void StateStore::discard_after(Version version) {
  drop_if([&](const Snapshot& snapshot) { return snapshot.version > version; });
  // The discarded checkpoints no longer count against the `keep` of their tier.
  std::array<std::optional<std::int64_t>, static_cast<std::size_t>(Tier::storage) + 1> youngest;
  for (Snapshot& snapshot : checkpoints_ | std::views::reverse) {
    std::optional<std::int64_t>& age = youngest[static_cast<std::size_t>(snapshot.tier)];
    age = age.value_or(snapshot.age);
    snapshot.age -= *age;
  }
}

void StateStore::resume(Version version, SharedShardMap live) {
  discard_after(version);
  live_ = {std::move(live), version};
  failed_.clear();
}

void StateStore::resume(Version version, SharedShardMap live, const SharedShardMap& copies,
                        const NumberRuns& places) {
  resume(version, std::move(live));
  if (copies_.shards) older_.push_back(std::exchange(copies_, {}));
  // If the layout changes so often that no copy ever commits, the oldest leftovers are dropped.
  constexpr std::ptrdiff_t most_kept = 8;
  if (std::ssize(older_) > most_kept) older_.erase(older_.begin(), older_.end() - most_kept);

  if (older_.empty() &&
      std::ranges::none_of(checkpoints_, [](const Snapshot& each) { return each.shards != nullptr; }))
    return;
  std::vector<int> numbers(places.highest() + 1, -1);
  for (int node = 0; const int before : places.list()) numbers[before] = node++;
  for (Snapshot& snapshot : older_) renumber(snapshot, numbers);
  for (Snapshot& snapshot : checkpoints_) renumber(snapshot, numbers);
  inherit(copies, version);
}

std::size_t StateStore::renumbered_nodes() const {
  std::size_t count = 0;
  for_each_snapshot(*this, [&](const Snapshot& each) { count += each.nodes ? each.nodes->size() : 0; });
  return count;
}

/// Marks as arrived those of the new placement's copies that earlier placements left in the right place.
void StateStore::inherit(const SharedShardMap& copies, Version version) {
  const TpSymmetry symmetry = this->symmetry().with(copies->symmetry());
  const SharedShardMap wanted = symmetry == copies->symmetry() ? copies : copies->expanded();
  std::vector<bool> found(wanted->all().size());
  for (Snapshot snapshot : older_) {
    if (snapshot.version != version) continue;
    if (symmetry == TpSymmetry{}) snapshot.expand();
    for (int index = 0; index < std::ssize(snapshot.shards->all()); ++index) {
      const std::optional<Shard> left = snapshot.intact(index);
      if (!left) continue;
      for (const int same : wanted->on_node(left->place.node)) {
        if (wanted->all()[same] == *left) found[same] = true;
      }
    }
  }
  if (std::ranges::find(found, true) == found.end()) return;
  const int width = copies->symmetry().width / symmetry.width;
  auto arrived = std::make_shared<std::vector<bool>>();
  for (auto first = found.begin(); first != found.end(); first += width)
    arrived->push_back(std::find(first, first + width, false) == first + width);
  copies_ = snapshot_of_copies(copies, version);
  copies_.arrived = std::move(arrived);
}

StateStore StateStore::only_live() const {
  StateStore other = *this;
  other.drop_if([&](const Snapshot& snapshot) { return &snapshot != &other.live_; });
  return other;
}

TpSymmetry StateStore::symmetry() const {
  std::optional<TpSymmetry> common;
  for_each_snapshot(*this, [&](const Snapshot& snapshot) {
    if (snapshot.shards)
      common = snapshot.shards->symmetry().with(common.value_or(snapshot.shards->symmetry()));
  });
  return common.value_or(TpSymmetry{});
}

StateStore StateStore::aligned(TpSymmetry with) const {
  StateStore other = *this;
  if (symmetry().with(with) == TpSymmetry{})
    for_each_snapshot(other, [](Snapshot& snapshot) { snapshot.expand(); });
  return other;
}

std::optional<ShardMap> StateStore::missing(const SharedShardMap& copies) const {
  if (copies_.shards != copies || copies_.version != live_.version) return std::nullopt;
  return copies_.absent();
}

const Snapshot* StateStore::newest_in(Tier tier) const {
  const auto last = std::ranges::find(checkpoints_.rbegin(), checkpoints_.rend(), tier, &Snapshot::tier);
  return last == checkpoints_.rend() ? nullptr : &*last;
}

std::optional<Version> StateStore::checkpoint(Tier tier) const {
  const Snapshot* last = newest_in(tier);
  return last == nullptr ? std::nullopt : std::optional(last->version);
}

bool StateStore::is_in_place(Tier tier, const SharedShardMap& shards) const {
  const Snapshot* last = newest_in(tier);
  return last != nullptr && last->shards == shards && !last->nodes && last->damage.hosts.empty();
}

std::vector<Version> StateStore::versions() const {
  std::vector<Version> all{0};
  for_each_snapshot(*this, [&](const Snapshot& snapshot) { all.push_back(snapshot.version); });
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
  return all;
}

StateStore StateStore::relabelled(const std::vector<Version>& from, const std::vector<Version>& to) const {
  StateStore other = *this;
  for_each_snapshot(other, [&](Snapshot& snapshot) {
    snapshot.version = to[std::ranges::lower_bound(from, snapshot.version) - from.begin()];
  });
  return other;
}

std::vector<int> StateStore::movable_damage() const {
  std::vector<int> nodes;
  bool has_leftovers = false;
  for_each_snapshot(*this, [&](const Snapshot& snapshot) {
    has_leftovers |= snapshot.arrived || snapshot.nodes;
    for (const int node : snapshot.damage.gpus) insert_sorted(nodes, node);
  });
  return has_leftovers ? std::vector<int>() : nodes;
}

StateStore StateStore::with_damage_moved(const std::vector<int>& from, const std::vector<int>& to) const {
  StateStore other = *this;
  for_each_snapshot(other, [&](Snapshot& snapshot) {
    for (std::vector<int>* nodes : {&snapshot.damage.gpus, &snapshot.damage.hosts}) {
      for (int& node : *nodes) node = to[std::ranges::find(from, node) - from.begin()];
      std::ranges::sort(*nodes);
    }
  });
  return other;
}

/// Returns the intact shards of that version in every snapshot but the live one, up to the given tier.
ShardMap StateStore::copies_at(Version version, Tier furthest, const HolderSearch& search) const {
  ShardMap held;
  for_each_snapshot(*this, [&](const Snapshot& snapshot) {
    if (&snapshot != &live_ && snapshot.version == version && snapshot.tier <= furthest)
      snapshot.collect(held, search);
  });
  return held;
}

/// Returns the state that needs a holder. If one snapshot held all of the version, that is only what it lost.
ShardMap StateStore::at_stake(Version version, const ReplicationPlan& replication) const {
  if (replication.uses_peers && on_gpus() == version) return live_.absent();
  if (copies_.shards && copies_.version == version && !copies_.arrived &&
      replication.payload == Payload::state)
    return copies_.absent();
  return whole_state(*workload_, Place::storage());
}

bool StateStore::peers_hold_all() const {
  const ShardMap needed = lost();
  ShardMap held;
  live_.collect(held, {&needed});
  return on_gpus() && !gaps_in(*workload_, held, needed).span;
}

/// Tries to restore a version from the job's nodes: from live GPUs, then with host memory, then with disks.
std::optional<RestorePoint> StateStore::from_nodes(Version version,
                                                   const ReplicationPlan& replication) const {
  ShardMap needed = at_stake(version, replication);
  ShardMap live;
  bool weights_survive = false;
  if (replication.uses_peers && on_gpus() == version) {
    live_.collect(live, {&needed});
    const Gaps gaps = gaps_in(*workload_, live, needed);
    weights_survive = !gaps.in_weights;
    if (!gaps.span)
      return {{.source = Source::peer, .version = version, .tier = Tier::gpu, .weights_survive = true}};
  }
  if (weights_survive) {
    std::erase_if(needed, is_weights);
    std::erase_if(live, is_weights);
  }
  // A checkpoint of the same version loses nothing, so it is preferred to a reset of the optimizer.
  const bool may_reset = replication.payload == Payload::weights && version != checkpoint();
  for (const Tier tier : {Tier::gpu, Tier::host, Tier::disk}) {
    bool is_used = false;
    for_each_snapshot(*this, [&](const Snapshot& snapshot) {
      is_used |=
          &snapshot != &live_ && snapshot.shards && snapshot.version == version && snapshot.tier == tier;
    });
    if (!is_used) continue;
    ShardMap held = copies_at(version, tier, {&needed});
    held.insert(held.begin(), live.begin(), live.end());
    const Gaps gaps = gaps_in(*workload_, held, needed);
    if (!gaps.span || (may_reset && !gaps.in_weights && !copies_at(version, tier).empty()))
      return {{Source::replica, version, tier, gaps.span.has_value(), std::nullopt, weights_survive}};
  }
  return std::nullopt;
}

RestorePoint StateStore::newest(const ReplicationPlan& replication) const {
  RestorePoint restore;
  if (const std::optional<Version> saved = checkpoint()) restore = {Source::checkpoint, *saved};
  const auto in_storage = [](const Snapshot& snapshot) { return snapshot.tier == Tier::storage; };
  if (!replication.uses_peers && std::ranges::all_of(checkpoints_, in_storage)) return restore;
  bool mixed = false;
  for_each_snapshot(*this, [&, common = symmetry()](const Snapshot& snapshot) {
    mixed |= snapshot.shards && snapshot.shards->symmetry() != common;
  });
  if (mixed) return aligned({}).newest(replication);

  const std::vector<Version> all = versions();
  for (auto version = all.rbegin(); version != all.rend() && *version >= restore.version; ++version) {
    if (const std::optional<RestorePoint> found = from_nodes(*version, replication)) return *found;
  }
  if (!replication.uses_peers) return restore;
  const ShardMap needed = at_stake(live_.version, replication);
  const Gaps gaps = gaps_in(*workload_, shards({Source::replica, live_.version}, {&needed}), needed);
  restore.lost = gaps.span;
  restore.weights_survive = !gaps.in_weights;
  return restore;
}

ShardMap StateStore::shards(const RestorePoint& restore, const HolderSearch& search) const {
  if (restore.source == Source::scratch) return {};
  if (restore.source == Source::checkpoint) return whole_state(*workload_, Place::storage());
  // An empty node takes its weights from the GPUs that have them, and not from shards in hosts.
  const bool skips_weights =
      search.needed != nullptr && restore.weights_survive && damage().gpus == damage().hosts;
  ShardMap others = skips_weights ? *search.needed : ShardMap();
  std::erase_if(others, is_weights);
  // A copy in a node's own host memory is worth reading even when other nodes' GPUs would do.
  ShardMap held = copies_at(restore.version, std::max(restore.tier, Tier::host),
                            {skips_weights ? &others : search.needed, search.is_nearby});
  if (skips_weights) std::erase_if(held, is_weights);
  const auto copies = std::ssize(held);
  if (restore.version == live_.version || restore.resets_optimizer) live_.collect(held, search);
  if (restore.version == live_.version) return held;
  // After a reset the surviving GPUs keep their moments, and master weights are rebuilt from the weights.
  held.erase(std::remove_if(held.begin() + copies, held.end(),
                            [](const Shard& each) { return each.slice.kind != StateKind::moments; }),
             held.end());
  return held;
}

}  // namespace elsim::state
