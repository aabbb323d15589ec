#pragma once

// A recovery is planned in the job's own node numbers, so that one plan serves whichever nodes of the cluster
// are concerned. The nodes of the present placement are 0 to n - 1. A newcomer takes the number of a node
// that is down, or a number from n on.

#include "sim/base/phases.hpp"
#include "sim/recovery/configuration.hpp"
#include "sim/transfer/move.hpp"

namespace elsim::recovery {

class PlanCache;

/// The nodes that the next layout may use.
struct Offer {
  /// The nodes to choose from, in the order that breaks ties. The list is empty if every node of the layout
  /// stays, or is replaced in its place.
  std::vector<int> candidates;
  /// The candidate for each node of the layout. If the list is empty, the plan assigns the candidates so that
  /// the fewest bytes move.
  std::vector<int> places;
  /// The rack that each numbered node stands in, if `PlanCache::is_rack_aware`.
  std::vector<int> racks;

  bool in_place() const { return candidates.empty(); }
  friend auto operator<=>(const Offer&, const Offer&) = default;
};

struct RecoveryRequest {
  const Configuration* from = nullptr;
  state::StateStore store;  // what has survived
  Layout to;
  Offer offer;
  bool through_storage = false;  // the job restarts from a checkpoint even if its nodes hold the state

  /// Whether the recovery begins by writing a checkpoint, since it may not read the intact GPUs.
  bool saves_first() const { return (through_storage || !from->replication.uses_peers) && store.can_save(); }
  friend auto operator<=>(const RecoveryRequest&, const RecoveryRequest&) = default;
};

struct TimedPhase {
  Phase phase = Phase::regroup;
  Time duration{};
  bool frees_gpus = false;  // if a fault interrupts this phase, all state in GPU memory is gone
};

/// Every transfer of a recovery, and what they were planned from.
struct Itemization {
  Fabric fabric;
  TpSymmetry symmetry;  // of the other members
  ShardMap held;
  transfer::Move move;
};

/// How a stopped job resumes, and how long that takes.
struct RecoveryPlan {
  const Configuration* to = nullptr;
  state::RestorePoint restore;
  std::optional<Time> save;        // the blocking checkpoint that comes first, if one does
  std::vector<TimedPhase> phases;  // what follows it, in order
  std::vector<int> places;         // the offered node for each node of the layout; empty if all stay in place
  std::vector<int> senders;        // the nodes that the state is read from, unless all stay in place
  Bytes bytes;                     // that enter nodes from outside
  Bytes storage_bytes;             // the part of `bytes` that is read from shared storage
  state::StateStore after;         // the store when training resumes
  InFlight refill;                 // the background transfer that then restores the missing copies
  /// For an offer in place, the nodes that lost their state, in the numbering that `refill` uses.
  std::optional<state::Damage> damage;
  std::shared_ptr<const Itemization> itemization;  // null in a cached plan, to save memory

  TimeByPhase time() const;
};

/// Plans and prices a recovery. It is the only code that does: the job carries the plan out, a policy weighs
/// it, and `elsim reconfig` prints it. The plan depends on the request and the policy alone.
RecoveryPlan plan_recovery(PlanCache& plans, const RecoveryRequest& request);

}  // namespace elsim::recovery
