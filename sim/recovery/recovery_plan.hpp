#pragma once

// A recovery is planned in the job's own node numbers, so that one plan serves whichever nodes of the cluster
// are concerned. The nodes of the present placement are 0 to n - 1. A newcomer takes the number of a node
// that is down, or a number from n on.

#include "sim/base/number_runs.hpp"
#include "sim/base/phases.hpp"
#include "sim/policy/events.hpp"
#include "sim/recovery/configuration.hpp"
#include "sim/transfer/move.hpp"

namespace elsim::recovery {

class PlanCache;

/// The nodes that the next layout may use.
struct Offer {
  /// The nodes to choose from, in the order that breaks ties. The list is empty if every node of the layout
  /// stays, or is replaced in its place.
  NumberRuns candidates;
  /// The candidate for each node of the layout. If the list is empty, the plan assigns the candidates so that
  /// the fewest bytes move.
  std::vector<int> places;
  /// The rack that each numbered node stands in, if `PlanCache::is_rack_aware`.
  std::vector<int> racks;
  bool has_spare = false;  // an offered node is empty, and the policy's spares take time to get ready
  /// The GPU for each rank of the layout, if ranks are not to fill `places` in order. Only the move's cost
  /// accounts for it, so a job cannot train on after such a plan.
  std::vector<Place> gpus;

  bool in_place() const { return candidates.empty(); }
  friend auto operator<=>(const Offer&, const Offer&) = default;
};

/// Whether the offer includes a node that is new to a job of that many nodes, or that has lost all that it
/// held.
bool offers_empty_node(const Offer& offer, const state::StateStore& store, int nodes);

struct RecoveryRequest {
  const Configuration* from = nullptr;
  state::StateStore store;  // what has survived
  Layout to;
  Offer offer;
  /// The rungs of the ladder that are tried, of which only the last works. The list is empty if there is no
  /// ladder.
  std::vector<policy::Rung> rungs;
  policy::Scope scope = policy::Scope::job;
  int variant = 0;               // of the copies afterwards
  bool through_storage = false;  // the job restarts from shared storage even if its nodes hold the state

  /// The rung that works. Without a ladder, that is a regroup if the job's nodes hold the state.
  policy::Rung last_rung() const { return rungs.empty() ? policy::Rung::regroup : rungs.back(); }
  /// Whether the recovery may read the state that GPUs hold.
  bool reads_gpus() const {
    const bool processes_live = last_rung() == policy::Rung::regroup;
    return from->replication.uses_peers && !through_storage &&
           (processes_live || scope == policy::Scope::group);
  }
  friend auto operator<=>(const RecoveryRequest&, const RecoveryRequest&) = default;
};

struct TimedPhase {
  Phase phase = Phase::regroup;
  Time duration{};
  // These two say what is left if a fault interrupts the phase.
  std::optional<state::Tier> destroyed;          // the state in this tier and in all nearer ones is gone
  policy::Rung reached = policy::Rung::regroup;  // no quicker rung can be tried any more
};

/// Every transfer of a recovery, and what they were planned from.
struct Itemization {
  Fabric fabric;
  TpSymmetry symmetry;  // of the other members
  ShardMap held;
  ShardMap needed;
  transfer::Move move;
};

/// How a stopped job resumes, and how long that takes.
struct RecoveryPlan {
  const Configuration* to = nullptr;
  state::RestorePoint restore;
  struct Save {
    state::Tier tier = state::Tier::storage;
    Time duration{};
  };
  std::optional<Save> save;                   // the blocking checkpoint that comes first, if one does
  std::vector<TimedPhase> phases;             // what follows it, in order
  policy::Rung rung = policy::Rung::regroup;  // the one that works
  /// It is set if the recovery keeps to `Scope::group`. There are no phases then, and this transfer, which
  /// may be idle, runs beside the steps of the present configuration.
  std::optional<InFlight> fetch;
  NumberRuns places;         // the offered node for each node of the layout; empty if all stay in place
  std::vector<int> senders;  // the nodes that the state is read from, unless all stay in place
  Bytes bytes;               // that enter nodes from outside
  Bytes storage_bytes;       // the part of `bytes` that is read from shared storage
  state::StateStore after;   // the store when training resumes
  InFlight refill;           // the background transfer that then restores the missing copies
  /// For an offer in place, the nodes that lost their state, in the numbering that `refill` uses.
  std::optional<state::Damage> damage;
  std::shared_ptr<const Itemization> itemization;  // null unless it was asked for

  TimeByPhase time() const;
};

/// Returns the phases in which processes come back by those rungs, while any spare gets ready beside them.
std::vector<TimedPhase> climb(const policy::RecoverySpec& spec, const std::vector<policy::Rung>& rungs,
                              policy::JobSize size, bool has_spare);

/// Returns the state that the recovery would resume from, without planning its transfers.
state::RestorePoint restore_point(const RecoveryRequest& request);

enum class Itemize : std::uint8_t { no, yes };

/// Plans and prices a recovery. It is the only code that does: the job carries the plan out, a policy weighs
/// it, and `elsim reconfig` prints it. The plan depends on the request and the policy alone.
RecoveryPlan plan_recovery(PlanCache& plans, const RecoveryRequest& request, Itemize itemize = Itemize::yes);

}  // namespace elsim::recovery
