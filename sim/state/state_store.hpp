#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>

#include "sim/state/snapshot.hpp"

namespace elsim::state {

/// The furthest place that a recovery needs.
enum class Source : std::uint8_t { peer, replica, checkpoint, scratch };
inline constexpr std::array sources{Source::peer, Source::replica, Source::checkpoint, Source::scratch};

/// Which state training can go on from.
struct RestorePoint {
  Source source = Source::scratch;
  Version version = 0;
  bool resets_optimizer = false;  // what is lacking of it starts from zero
  /// Why the newest state is out of reach, if it is: blocks that no live memory holds in full.
  std::optional<BlockRange> lost;
  bool weights_survive = false;  // so that only optimizer state has to come from further away

  bool in_memory() const { return source == Source::peer || source == Source::replica; }
};

/// The same, and where it is.
struct Recovery : RestorePoint {
  ShardMap shards;
};

/// Which GPU, host or store holds which version of each piece of state. Only what has fully arrived is
/// entered, so the ledger alone decides what a failure costs. Nodes have their numbers in the job's present
/// placement. Holdings are shared and never changed, so a ledger is cheap to copy and to compare.
class StateStore {
 public:
  /// Version 0 on the GPUs and in the copies, and no checkpoint.
  StateStore(const Workload& workload, SharedShardMap live, SharedShardMap copies);
  StateStore(const Workload& workload, ShardMap live, ShardMap copies);

  /// The GPUs have trained up to that version. Copies that `follow` did too, if they were up to date.
  void train_to(Version version, bool follow = false);
  /// A version of the copies has arrived everywhere, and replaces all before it.
  void commit_copies(Version version, SharedShardMap copies);
  void commit_checkpoint(Version version) { checkpoint_ = version; }
  /// The node has lost all that it held.
  void lose(int node);
  /// Its processes have died, and its host's memory has outlived them.
  void crash(int node);
  /// So have all.
  void restart();

  /// The GPUs hold that version now, in the same placement as before. Copies of later versions belong to
  /// steps that were thrown away.
  void resume(Version version, SharedShardMap live);
  /// The same in a new placement, whose node i was node `places[i]`, and which should have these copies.
  void resume(Version version, SharedShardMap live, const SharedShardMap& copies,
              const std::vector<int>& places);

  /// Of the copies that the placement should have, those that are not there at the GPUs' version;
  /// nothing if none is there.
  std::optional<ShardMap> missing(const SharedShardMap& copies) const;
  std::optional<Version> checkpoint() const { return checkpoint_; }
  /// The version of the live state, unless the processes have ended.
  std::optional<Version> on_gpus() const {
    return live_.shards ? std::optional(live_.version) : std::nullopt;
  }
  const Damage& damage() const { return live_.damage; }
  /// Every version that some piece is still held at, and 0, in order.
  std::vector<Version> versions() const;
  /// That of the holdings that it answers with, once it is `aligned`.
  TpSymmetry symmetry() const;
  /// The same, with all its holdings in the mirror that they have in common with that one.
  StateStore aligned(TpSymmetry with) const;
  /// The newest version of which every piece has a holder that the protection may use.
  RestorePoint fall_back(const ReplicationPlan& replication) const;
  /// Of an aligned ledger. Where that is: all of it, or only what may have a piece of `needed`.
  ShardMap shards(const RestorePoint& fallback, const ShardMap* needed = nullptr) const;
  Recovery recover(const ReplicationPlan& replication) const;
  /// What its GPUs held and have lost.
  ShardMap lost() const { return live_.absent(); }

  /// The same with version v called `to[i]` where v is `from[i]`. Only the order of versions matters.
  StateStore relabelled(const std::vector<Version>& from, const std::vector<Version>& to) const;
  /// The one node that has lost anything, if there is just one and nothing is left of earlier placements.
  std::optional<int> only_damaged() const;
  /// The same ledger, had that node's fate befallen another.
  StateStore with_damage_on(int node) const;

  friend auto operator<=>(const StateStore&, const StateStore&) = default;

 private:
  template <class Visit>
  void for_each_snapshot(Visit visit);
  bool is_mixed() const;
  void inherit(const SharedShardMap& copies, Version version);
  ShardMap copies_at(Version version, const ShardMap* needed = nullptr) const;
  ShardMap at_stake(Version version, const ReplicationPlan& replication) const;
  std::optional<RestorePoint> from_memory(Version version, const ReplicationPlan& replication) const;

  const Workload* workload_;
  Snapshot live_;
  Snapshot copies_;              // of the present placement
  std::vector<Snapshot> older_;  // of earlier ones, until those commit
  std::optional<Version> checkpoint_;
};

}  // namespace elsim::state
