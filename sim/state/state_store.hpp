#pragma once

#include <cstdint>
#include <optional>
#include <tuple>

#include "sim/base/number_runs.hpp"
#include "sim/state/snapshot.hpp"

namespace elsim::state {

/// How results classify a recovery. `peer` needs only live GPUs, `replica` needs a copy on the job's nodes,
/// `checkpoint` reads shared storage, and `scratch` starts the job over.
enum class Source : std::uint8_t { peer, replica, checkpoint, scratch };
inline constexpr std::array sources{Source::peer, Source::replica, Source::checkpoint, Source::scratch};

/// The state that training can resume from.
struct RestorePoint {
  Source source = Source::scratch;
  Version version = 0;
  Tier tier = Tier::storage;      // the furthest tier that has to be read
  bool resets_optimizer = false;  // optimizer state that no one holds starts from zero
  /// If the newest state is out of reach, the range of blocks that the job's nodes no longer hold in full.
  std::optional<BlockRange> lost;
  bool weights_survive =
      false;  // live GPUs hold all weights, so only optimizer state comes from further away

  /// Whether the job's own nodes hold the state, so that shared storage is not needed.
  bool in_memory() const { return source == Source::peer || source == Source::replica; }
};

/// Records which GPU, host, disk or storage holds which version of each shard. Only what has fully arrived is
/// entered, so the store alone decides what a failure costs. Nodes have their numbers in the job's present
/// placement. Shard maps are shared and never changed, so a store is cheap to copy and to compare.
class StateStore {
 public:
  /// Starts with version 0 on the GPUs and in the redundant copies, and no checkpoint.
  StateStore(const Workload& workload, SharedShardMap live, SharedShardMap copies);

  /// The GPUs have trained up to that version. With `copies_follow`, copies that were up to date still are.
  void train_to(Version version, bool copies_follow = false);
  /// A version of the redundant copies has arrived everywhere, and replaces all earlier ones.
  void commit_copies(Version version, SharedShardMap copies);
  /// Enters a complete checkpoint, and retains the newest `keep` of its tier. `shards` says where a
  /// checkpoint in host memory or on disks lies. It stands for `count` checkpoints, of which the earlier ones
  /// are of no interest.
  void commit_checkpoint(Version version, Tier tier = Tier::storage, SharedShardMap shards = {},
                         std::int64_t keep = 1, std::int64_t count = 1);
  /// Forgets the checkpoints that no recovery will choose: all but each tier's newest, and its newest up to
  /// each of these versions.
  void forget_superseded(const std::vector<Version>& bounds);

  /// The node has lost all that it held, in every tier.
  void lose(int node);
  /// The node has lost its GPU memory; its host memory and its disk survive.
  void crash(int node);
  /// Drops the state in that tier and in all nearer ones, on every node.
  void destroy(Tier furthest);
  /// Drops every version after the given one, in all tiers.
  void discard_after(Version version);

  /// The GPUs hold that version now, in the same placement as before. Later versions are discarded.
  void resume(Version version, SharedShardMap live);
  /// Resumes in a new placement, whose node i was node `places[i]` and which should keep these `copies`.
  void resume(Version version, SharedShardMap live, const SharedShardMap& copies, const NumberRuns& places);

  /// Returns the newest version of which every shard has a holder, and of equal versions the nearest. Live
  /// GPUs and redundant copies count only if the replication plan may read them.
  RestorePoint newest(const ReplicationPlan& replication) const;
  /// Returns those holders of a restore point that the search finds. The store must be `aligned`.
  ShardMap shards(const RestorePoint& restore, const HolderSearch& search = {}) const;
  /// Whether intact GPUs hold every shard that other GPUs have lost.
  bool peers_hold_all() const;
  /// Returns the shards that the GPUs held and have lost.
  ShardMap lost() const { return live_.absent(); }
  /// Returns the shards of `copies` that are not in place at the GPUs' version, or nothing if all are
  /// missing.
  std::optional<ShardMap> missing(const SharedShardMap& copies) const;
  /// The version of the tier's newest checkpoint.
  std::optional<Version> checkpoint(Tier tier = Tier::storage) const;
  /// Whether the tier's newest checkpoint is undamaged, and lies where `shards` says.
  bool is_in_place(Tier tier, const SharedShardMap& shards) const;
  /// The version on the GPUs, unless the processes have ended.
  std::optional<Version> on_gpus() const {
    return live_.shards ? std::optional(live_.version) : std::nullopt;
  }
  /// Whether the GPUs hold all of a version that is newer than any in shared storage.
  bool can_save() const { return live_.damage.gpus.empty() && on_gpus() > checkpoint().value_or(0); }
  const Damage& damage() const { return live_.damage; }
  /// The nodes that have lost all that they held since training last resumed, in ascending order.
  const std::vector<int>& failed_nodes() const { return failed_; }
  /// Returns 0 and every version of which some shard is still held, in ascending order.
  std::vector<Version> versions() const;

  /// The entries of the snapshots' tables of node numbers, which are all that a large store does not share.
  std::size_t renumbered_nodes() const;

  /// Returns a store with the live state and nothing else.
  StateStore only_live() const;
  /// The tp symmetry that all snapshots have in common.
  TpSymmetry symmetry() const;
  /// Returns a store whose snapshots all have the symmetry that they share with each other and with `with`.
  StateStore aligned(TpSymmetry with) const;

  // These three bring a store into a normal form, so that equal recoveries share one cached plan.
  /// Returns a store in which version `from[i]` is called `to[i]`. Both lists are in ascending order.
  StateStore relabelled(const std::vector<Version>& from, const std::vector<Version>& to) const;
  /// Returns the damaged nodes in ascending order, or an empty list if anything is left of earlier
  /// placements.
  std::vector<int> movable_damage() const;
  /// Returns the store as it would be if the damage to node `from[i]` had hit node `to[i]` instead. `from`
  /// must list all damaged nodes.
  StateStore with_damage_moved(const std::vector<int>& from, const std::vector<int>& to) const;

  /// The failed nodes are left out, since the snapshots show all that their loss means for a recovery.
  friend auto operator<=>(const StateStore& a, const StateStore& b) { return a.contents() <=> b.contents(); }
  friend bool operator==(const StateStore& a, const StateStore& b) { return a.contents() == b.contents(); }

 private:
  std::tuple<const Snapshot&, const Snapshot&, const std::vector<Snapshot>&, const std::vector<Snapshot>&>
  contents() const {
    return {live_, copies_, older_, checkpoints_};
  }
  /// Calls `visit` on every snapshot of a store, const or not.
  template <class Store, class Visit>
  static void for_each_snapshot(Store& store, Visit visit);
  template <class Condition>
  void drop_if(Condition condition);
  const Snapshot* newest_in(Tier tier) const;
  void inherit(const SharedShardMap& copies, Version version);
  ShardMap copies_at(Version version, Tier furthest, const HolderSearch& search = {}) const;
  ShardMap at_stake(Version version, const ReplicationPlan& replication) const;
  std::optional<RestorePoint> from_nodes(Version version, const ReplicationPlan& replication) const;

  const Workload* workload_;
  Snapshot live_;
  Snapshot copies_;                    // the redundant copies of the present placement
  std::vector<Snapshot> older_;        // those of earlier placements, kept until the present ones commit
  std::vector<Snapshot> checkpoints_;  // each tier's are in the order in which they committed
  std::vector<int> failed_;
};

}  // namespace elsim::state
