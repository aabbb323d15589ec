#include "sim/recovery/recovery_plan.hpp"

#include "sim/base/invariant.hpp"
#include "sim/base/lists.hpp"
#include "sim/recovery/plan_cache.hpp"
#include "sim/state/cells.hpp"
#include "sim/transfer/assignment.hpp"

namespace elsim::recovery {
namespace {

const ShardMap& in_symmetry(const state::SharedShardMap& shards, TpSymmetry symmetry) {
  return shards->symmetry() == symmetry ? shards->all() : shards->expanded()->all();
}

std::vector<int> choose_places(PlanCache& plans, const RecoveryRequest& request, const ShardMap& held,
                               TpSymmetry symmetry) {
  const Offer& offer = request.offer;
  if (offer.in_place() || !offer.places.empty()) return offer.places;
  const Workload& workload = plans.workload();
  const state::SharedShardMap needed = plans.is_rack_aware()
                                           ? state::share_live(Placement(workload, request.to))
                                           : plans.configuration(request.to, {}).live;
  return transfer::assign_in_groups(workload, request.to, held, in_symmetry(needed, symmetry),
                                    offer.candidates, offer.racks);
}

std::vector<int> racks_at(const Offer& offer, const std::vector<int>& places) {
  if (offer.racks.empty() || places.empty()) return offer.racks;
  std::vector<int> racks = places;
  for (int& rack : racks) rack = offer.racks[rack];
  return racks;
}

/// Returns the links among the job's present nodes and the newcomers.
Fabric fabric_of(const RecoveryRequest& request, const Configuration& to, const std::vector<int>& places) {
  const Cluster& cluster = to.placement().workload().cluster;
  const Offer& offer = request.offer;
  if (cluster.racks.placement_matters()) return {cluster, offer.racks};
  std::vector<int> racks = request.from->placement().fabric().racks();
  if (!offer.in_place())
    racks.resize(std::max<std::size_t>(racks.size(), std::ranges::max(offer.candidates) + 1));
  // Where racks are repacked, a newcomer stands in the rack of the place that it takes.
  for (int node = 0; node < std::ssize(places); ++node) {
    if (places[node] >= request.from->nodes()) racks[places[node]] = to.placement().fabric().rack(node);
  }
  return {cluster, std::move(racks)};
}

/// The processes live on if the job's nodes hold the state. Otherwise the job restarts and loads it.
std::vector<TimedPhase> phases_of(const policy::PolicySpec& policy, const state::RestorePoint& restore,
                                  const transfer::Move& move) {
  if (restore.in_memory()) {
    return {{Phase::regroup, to_time(policy.recovery.regroup)},
            {Phase::transfer, to_time(move.time), move.staging.frees_early}};
  }
  const std::optional<Seconds> stated = policy.checkpointing->options().read_time;
  const Seconds load = restore.source == state::Source::checkpoint ? stated.value_or(move.time) : move.time;
  return {{Phase::restart, to_time(policy.recovery.restart), true}, {Phase::load, to_time(load), true}};
}

/// Brings the plan's store to the moment that training resumes, and plans the copies that are missing then.
void resume(RecoveryPlan& plan) {
  const Configuration& to = *plan.to;
  if (!plan.restore.in_memory()) plan.after.destroy(state::Tier::gpu);
  if (plan.places.empty()) {
    plan.after.resume(plan.restore.version, to.live);
  } else {
    plan.after.resume(plan.restore.version, to.live, to.copies, plan.places);
  }
  plan.refill = to.refill(plan.after.missing(to.copies));
  // With nothing to send, the new copies are complete already and those of earlier placements can go.
  if (plan.refill.idle()) plan.after.commit_copies(plan.restore.version, to.copies);
}

}  // namespace

TimeByPhase RecoveryPlan::time() const {
  TimeByPhase time;
  time[Phase::checkpoint] = save.value_or(Time{});
  for (const TimedPhase& each : phases) time[each.phase] += each.duration;
  return time;
}

RecoveryPlan plan_recovery(PlanCache& plans, const RecoveryRequest& request) {
  const Workload& workload = plans.workload();
  const Configuration& from = *request.from;
  RecoveryPlan plan{.after = request.store};
  state::StateStore& store = plan.after;
  if (request.saves_first()) {
    plan.save = from.save_time();
    store.commit_checkpoint(store.on_gpus().value_or(0));
  }
  if (request.through_storage) store.destroy(state::Tier::disk);
  if (request.offer.in_place()) plan.damage = store.damage();
  const state::RestorePoint& restore = plan.restore = store.newest(from.replication);

  // If the surviving GPUs keep their state and their places, only the lost shards need a plan.
  const bool only_gaps = request.offer.in_place() && restore.in_memory() && !restore.resets_optimizer &&
                         store.on_gpus() == restore.version;
  TpSymmetry symmetry = tp_symmetry_of(workload, request.to);
  if (restore.in_memory()) symmetry = symmetry.with(store.symmetry());
  const state::StateStore before = restore.in_memory() ? store.aligned(symmetry) : store;
  ShardMap needed = only_gaps ? before.lost() : ShardMap();
  ShardMap held = before.shards(restore, only_gaps ? &needed : nullptr);

  plan.places = choose_places(plans, request, held, symmetry);
  plan.to = &plans.configuration(request.to, racks_at(request.offer, plan.places));
  // Other racks can mean other holders, and then the store has to work out which copies still count.
  if (plan.places.empty() && plan.to != &from) plan.places = numbers_below(plan.to->nodes());
  if (!only_gaps) needed = in_symmetry(plan.to->live, symmetry);
  if (!only_gaps && !plan.places.empty()) needed = state::on_nodes(std::move(needed), plan.places);

  Fabric fabric = fabric_of(request, *plan.to, plan.places);
  fabric.set_width(symmetry.width);
  transfer::Move move = transfer::plan_move(workload, fabric, held, needed, plans.step_cache().fidelity(),
                                            from.checkpointing.load);
  ensure(move.plan.is_complete || restore.resets_optimizer || restore.source == state::Source::scratch,
         "every restored shard has a live holder");
  plan.phases = phases_of(plans.policy(), restore, move);
  if (!plan.places.empty()) plan.senders = move.senders;
  plan.bytes = move.bytes;
  plan.storage_bytes = move.storage_bytes;
  plan.itemization = std::make_shared<Itemization>(
      Itemization{std::move(fabric), symmetry, std::move(held), std::move(move)});
  resume(plan);
  return plan;
}

}  // namespace elsim::recovery
