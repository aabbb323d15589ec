#include "sim/state/state_store.hpp"

#include "sim/state/cells.hpp"

namespace elsim::state {
namespace {

/// What some holdings lack of what is needed.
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

void note_node(std::vector<int>& nodes, int node) {
  const auto at = std::ranges::lower_bound(nodes, node);
  if (at == nodes.end() || *at != node) nodes.insert(at, node);
}

}  // namespace

template <class Visit>
void StateStore::for_each_snapshot(Visit visit) {
  visit(live_);
  visit(copies_);
  for (Snapshot& snapshot : older_) visit(snapshot);
}

StateStore::StateStore(const Workload& workload, SharedShardMap live, SharedShardMap copies)
    : workload_(&workload), live_{std::move(live)} {
  commit_copies(0, std::move(copies));
}

StateStore::StateStore(const Workload& workload, ShardMap live, ShardMap copies)
    : StateStore(workload, share(std::move(live)), share(std::move(copies))) {}

void StateStore::train_to(Version version, bool follow) {
  if (follow && copies_.shards && copies_.version == live_.version) copies_.version = version;
  live_.version = version;
}

void StateStore::commit_copies(Version version, SharedShardMap copies) {
  copies_ = copies->all().empty() ? Snapshot{} : Snapshot{std::move(copies), version};
  older_.clear();
}

void StateStore::lose(int node) {
  crash(node);
  for_each_snapshot([&](Snapshot& snapshot) {
    if (snapshot.shards) note_node(snapshot.damage.hosts, node);
  });
}

void StateStore::crash(int node) {
  for_each_snapshot([&](Snapshot& snapshot) {
    if (snapshot.shards) note_node(snapshot.damage.gpus, node);
  });
}

void StateStore::restart() {
  live_ = {.version = live_.version};
  const auto on_gpus = [](const Snapshot& snapshot) {
    return snapshot.shards && snapshot.shards->all().front().place.is_gpu();
  };
  if (on_gpus(copies_)) copies_ = {};
  std::erase_if(older_, on_gpus);
}

void StateStore::resume(Version version, SharedShardMap live) {
  live_ = {std::move(live), version};
  if (copies_.version > version) copies_ = {};
  std::erase_if(older_, [&](const Snapshot& snapshot) { return snapshot.version > version; });
}

void StateStore::resume(Version version, SharedShardMap live, const SharedShardMap& copies,
                        const std::vector<int>& places) {
  resume(version, std::move(live));
  if (copies_.shards) older_.push_back(std::exchange(copies_, {}));
  // Under a storm of changes in which no copy ever commits, the oldest leftovers are let go.
  constexpr std::ptrdiff_t most_kept = 8;
  if (std::ssize(older_) > most_kept) older_.erase(older_.begin(), older_.end() - most_kept);

  std::vector<int> numbers(std::ranges::max(places) + 1, -1);
  for (int node = 0; node < std::ssize(places); ++node) numbers[places[node]] = node;
  const auto renumber = [&](std::vector<int> nodes) {
    for (int& node : nodes) node = node >= 0 && node < std::ssize(numbers) ? numbers[node] : -1;
    return nodes;
  };
  for (Snapshot& snapshot : older_) {
    std::vector<int> nodes = snapshot.nodes ? *snapshot.nodes : std::vector<int>();
    if (!snapshot.nodes) {
      nodes.resize(snapshot.shards->nodes());
      std::iota(nodes.begin(), nodes.end(), 0);
    }
    snapshot.nodes = std::make_shared<std::vector<int>>(renumber(nodes));
    for (std::vector<int>* damaged : {&snapshot.damage.gpus, &snapshot.damage.hosts})
      std::ranges::sort(*damaged = renumber(*damaged));
  }
  inherit(copies, version);
}

/// Those of the copies that earlier placements have left in place are there already.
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
  auto there = std::make_shared<std::vector<bool>>();
  for (auto first = found.begin(); first != found.end(); first += width)
    there->push_back(std::find(first, first + width, false) == first + width);
  copies_ = {.shards = copies, .version = version, .there = std::move(there)};
}

bool StateStore::is_mixed() const {
  const auto differs = [common = symmetry()](const Snapshot& snapshot) {
    return snapshot.shards && snapshot.shards->symmetry() != common;
  };
  return differs(live_) || differs(copies_) || std::ranges::any_of(older_, differs);
}

TpSymmetry StateStore::symmetry() const {
  std::optional<TpSymmetry> common;
  const auto meet = [&](const Snapshot& snapshot) {
    if (snapshot.shards)
      common = snapshot.shards->symmetry().with(common.value_or(snapshot.shards->symmetry()));
  };
  meet(live_);
  meet(copies_);
  std::ranges::for_each(older_, meet);
  return common.value_or(TpSymmetry{});
}

StateStore StateStore::aligned(TpSymmetry with) const {
  StateStore other = *this;
  if (symmetry().with(with) == TpSymmetry{})
    other.for_each_snapshot([](Snapshot& snapshot) { snapshot.expand(); });
  return other;
}

std::optional<ShardMap> StateStore::missing(const SharedShardMap& copies) const {
  if (copies_.shards != copies || copies_.version != live_.version) return std::nullopt;
  return copies_.absent();
}

std::vector<Version> StateStore::versions() const {
  std::vector<Version> all{0, live_.version, copies_.version, checkpoint_.value_or(0)};
  for (const Snapshot& snapshot : older_) all.push_back(snapshot.version);
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
  return all;
}

StateStore StateStore::relabelled(const std::vector<Version>& from, const std::vector<Version>& to) const {
  const auto relabel = [&](Version& version) {
    version = to[std::ranges::lower_bound(from, version) - from.begin()];
  };
  StateStore other = *this;
  other.for_each_snapshot([&](Snapshot& snapshot) { relabel(snapshot.version); });
  if (other.checkpoint_) relabel(*other.checkpoint_);
  return other;
}

std::optional<int> StateStore::only_damaged() const {
  const bool alike = !copies_.shards || (!copies_.there && copies_.damage == live_.damage);
  if (live_.damage.gpus.size() != 1 || !alike || !older_.empty()) return std::nullopt;
  return live_.damage.gpus.front();
}

StateStore StateStore::with_damage_on(int node) const {
  StateStore other = *this;
  other.for_each_snapshot([&](Snapshot& snapshot) {
    std::ranges::fill(snapshot.damage.gpus, node);
    std::ranges::fill(snapshot.damage.hosts, node);
  });
  return other;
}

ShardMap StateStore::copies_at(Version version, const ShardMap* needed) const {
  ShardMap held;
  if (copies_.version == version) copies_.collect(held, needed);
  for (const Snapshot& snapshot : older_) {
    if (snapshot.version == version) snapshot.collect(held, needed);
  }
  return held;
}

/// The state that has to be looked for. Where a tier had all of it, that is only what the tier has lost.
ShardMap StateStore::at_stake(Version version, const ReplicationPlan& replication) const {
  if (on_gpus() == version) return live_.absent();
  if (copies_.shards && copies_.version == version && !copies_.there && replication.payload == Payload::state)
    return copies_.absent();
  return whole_state(*workload_, Place::storage());
}

std::optional<RestorePoint> StateStore::from_memory(Version version,
                                                    const ReplicationPlan& replication) const {
  ShardMap needed = at_stake(version, replication);
  ShardMap held;
  bool weights_survive = false;
  if (on_gpus() == version) {
    live_.collect(held, &needed);
    const Gaps gaps = gaps_in(*workload_, held, needed);
    weights_survive = !gaps.in_weights;
    if (!gaps.span) return {{.source = Source::peer, .version = version, .weights_survive = true}};
  }
  if (weights_survive) {
    std::erase_if(needed, is_weights);
    std::erase_if(held, is_weights);
  }
  const ShardMap copies = copies_at(version, &needed);
  held.insert(held.end(), copies.begin(), copies.end());
  const Gaps gaps = gaps_in(*workload_, held, needed);
  // A checkpoint of the same version loses nothing, so it goes before a reset.
  const bool may_reset = replication.payload == Payload::weights && version != checkpoint_;
  if (gaps.span && (!may_reset || gaps.in_weights || copies_at(version).empty())) return std::nullopt;
  return {{Source::replica, version, gaps.span.has_value(), std::nullopt, weights_survive}};
}

RestorePoint StateStore::fall_back(const ReplicationPlan& replication) const {
  RestorePoint fallback;
  if (checkpoint_) fallback = {Source::checkpoint, *checkpoint_};
  if (!replication.uses_peers) return fallback;
  if (is_mixed()) return aligned({}).fall_back(replication);

  const std::vector<Version> all = versions();
  for (auto version = all.rbegin(); version != all.rend() && *version >= fallback.version; ++version) {
    if (const std::optional<RestorePoint> found = from_memory(*version, replication)) return *found;
  }
  const ShardMap needed = at_stake(live_.version, replication);
  const Gaps gaps = gaps_in(*workload_, shards({Source::replica, live_.version}, &needed), needed);
  fallback.lost = gaps.span;
  fallback.weights_survive = !gaps.in_weights;
  return fallback;
}

ShardMap StateStore::shards(const RestorePoint& fallback, const ShardMap* needed) const {
  if (fallback.source == Source::scratch) return {};
  if (fallback.source == Source::checkpoint) return whole_state(*workload_, Place::storage());
  ShardMap held = copies_at(fallback.version, needed);
  // An empty node takes its weights from the GPUs that have them, and not from shards in hosts.
  if (needed != nullptr && fallback.in_memory() && fallback.weights_survive &&
      damage().gpus == damage().hosts)
    std::erase_if(held, is_weights);
  const auto copies = std::ssize(held);
  if (fallback.version == live_.version || fallback.resets_optimizer) live_.collect(held, needed);
  if (fallback.version == live_.version) return held;
  // After a reset survivors keep their moments, and master weights are rebuilt from the weights.
  held.erase(std::remove_if(held.begin() + copies, held.end(),
                            [](const Shard& each) { return each.slice.kind != StateKind::moments; }),
             held.end());
  return held;
}

Recovery StateStore::recover(const ReplicationPlan& replication) const {
  const RestorePoint fallback = fall_back(replication);
  return {fallback, shards(fallback)};
}

}  // namespace elsim::state
