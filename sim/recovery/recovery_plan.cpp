#include "sim/recovery/recovery_plan.hpp"

#include "sim/base/invariant.hpp"
#include "sim/base/lists.hpp"
#include "sim/recovery/healthy_replicas.hpp"
#include "sim/recovery/plan_cache.hpp"
#include "sim/state/cells.hpp"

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
  return plans.step_cache().moves().assign(request.to, held, in_symmetry(needed, symmetry),
                                           offer.candidates.list(), offer.racks);
}

std::vector<int> racks_at(const Offer& offer, const NumberRuns& places) {
  if (offer.racks.empty() || places.empty()) return offer.racks;
  std::vector<int> racks = places.list();
  for (int& rack : racks) rack = offer.racks[rack];
  return racks;
}

ShardMap in_offered_places(ShardMap shards, const Cluster& cluster, const Offer& offer,
                           const std::vector<int>& places) {
  if (offer.gpus.empty())
    return places.empty() ? std::move(shards) : state::on_nodes(std::move(shards), places);
  for (Shard& shard : shards) shard.place = offer.gpus[rank_of(cluster, shard.place)];
  return shards;
}

/// Returns the links among the job's present nodes and the newcomers.
Fabric fabric_of(const RecoveryRequest& request, const Configuration& to, const std::vector<int>& places) {
  const Cluster& cluster = to.placement().workload().cluster;
  const Offer& offer = request.offer;
  if (cluster.racks.placement_matters()) return {cluster, offer.racks};
  std::vector<int> racks = request.from->placement().fabric().racks();
  if (!offer.in_place()) racks.resize(std::max<std::size_t>(racks.size(), offer.candidates.highest() + 1));
  // Where racks are repacked, a newcomer stands in the rack of the place that it takes.
  for (int node = 0; node < std::ssize(places); ++node) {
    if (places[node] >= request.from->nodes()) racks[places[node]] = to.placement().fabric().rack(node);
  }
  return {cluster, std::move(racks)};
}

/// Returns a search that finds all holders in the racks of the nodes that need the shards, if racks have
/// links of their own, and otherwise all holders on those nodes. The offer must be in place.
state::HolderSearch search_for(const ShardMap& needed, const RecoveryRequest& request) {
  const Placement& placement = request.from->placement();
  const Racks& racks = placement.workload().cluster.racks;
  const std::vector<int>& rack_of =
      racks.placement_matters() ? request.offer.racks : placement.fabric().racks();
  const auto area_of = [&](int node) { return racks.have_links() ? rack_of[node] : node; };
  std::vector<bool> has_need;
  for (const Shard& shard : needed) {
    const std::size_t area = area_of(shard.place.node);
    has_need.resize(std::max(has_need.size(), area + 1));
    has_need[area] = true;
  }
  return {&needed, [=](int node) { return area_of(node) < std::ssize(has_need) && has_need[area_of(node)]; }};
}

/// Leaves in the plan's store only what the recovery may read. If that would lose steps although all GPUs are
/// intact, the plan first saves them, to the nearest tier that outlasts the recovery and the nodes that
/// leave.
void keep_readable(RecoveryPlan& plan, const RecoveryRequest& request) {
  if (request.reads_gpus()) return;
  const Configuration& from = *request.from;
  state::Tier lost = state::Tier::gpu;
  if (!request.rungs.empty()) lost = policy::destroyed_by(request.rungs.back()).value_or(lost);
  if (request.through_storage) lost = state::Tier::disk;
  state::StateStore& store = plan.after;
  const std::optional<state::Version> intact = store.can_save() ? store.on_gpus() : std::nullopt;
  store.destroy(lost);
  if (!intact || store.newest(from.replication).version == intact) return;
  std::vector<bool> stays(from.nodes(), request.offer.in_place());
  for (const int node : request.offer.candidates.list()) {
    if (node < from.nodes()) stays[node] = true;
  }
  const auto& tier = *std::ranges::find_if(from.tiers, [&](const Configuration::CheckpointTier& each) {
    if (each.tier <= lost) return false;
    state::StateStore later = store;
    later.commit_checkpoint(*intact, each.tier, each.shards, each.keep);
    for (int node = 0; node < from.nodes(); ++node) {
      if (!stays[node]) later.lose(node);
    }
    return later.newest(from.replication).version == intact;
  });
  plan.save = {tier.tier, from.save_time(tier)};
  store.commit_checkpoint(*intact, tier.tier, tier.shards, tier.keep);
}

/// Without a ladder, the processes live on if GPUs or hosts hold the state, and the job restarts otherwise.
void add_phases(RecoveryPlan& plan, const policy::PolicySpec& policy, const RecoveryRequest& request,
                const transfer::Move& move) {
  const bool loads = plan.restore.tier >= state::Tier::disk;
  const std::vector usual{loads ? policy::Rung::restart : policy::Rung::regroup};
  const std::vector<policy::Rung>& rungs = request.rungs.empty() ? usual : request.rungs;
  plan.rung = rungs.back();
  plan.phases =
      climb(policy.recovery, rungs, policy::job_size(plan.to->placement().workload(), plan.to->layout()),
            request.offer.has_spare);
  const bool reads_storage = plan.restore.source == state::Source::checkpoint;
  const Seconds time = reads_storage ? plan.to->checkpointing.read_time.value_or(move.time) : move.time;
  TimedPhase last{loads ? Phase::load : Phase::transfer, to_time(time), plan.phases.back().destroyed,
                  plan.rung};
  if (!last.destroyed && (loads || move.staging.frees_early)) last.destroyed = state::Tier::gpu;
  plan.phases.push_back(last);
  for (TimedPhase& phase : plan.phases) {
    if (request.rungs.empty() && phase.destroyed) phase.destroyed = state::Tier::gpu;
  }
}

/// Whether the job's healthy nodes can train on through the move. Only new nodes may receive anything, and
/// only if the job has not stopped for a fault. They must also keep the job's tp.
bool spares_healthy_nodes(const RecoveryRequest& request, const transfer::Move& move, TpSymmetry symmetry) {
  const auto is_new = [&](const transfer::Transfer& transfer) {
    return transfer.to.node >= request.from->nodes();
  };
  const std::vector<transfer::Transfer>& transfers = move.plan.transfers;
  return transfers.empty() ||
         (request.store.damage().gpus.empty() && std::ranges::all_of(transfers, is_new) &&
          symmetry.width >= twin_gpus(request.from->placement(), request.from->replication));
}

/// Brings the plan's store to the moment that training resumes, and plans the copies that are missing then.
void resume(RecoveryPlan& plan) {
  const Configuration& to = *plan.to;
  if (plan.restore.tier >= state::Tier::disk) plan.after.destroy(state::Tier::gpu);
  if (plan.places.empty()) {
    plan.after.resume(plan.restore.version, to.live);
  } else {
    plan.after.resume(plan.restore.version, to.live, to.copies, plan.places);
  }
  plan.refill = to.refill(plan.after.missing(to.copies));
  // With nothing to send, the new copies are complete already and those of earlier placements can go.
  if (plan.refill.idle()) plan.after.commit_copies(plan.restore.version, to.copies);
}

/// Completes the plan if the job only has to leave out some replicas, and returns whether it did.
bool drop_replicas(RecoveryPlan& plan, PlanCache& plans, const RecoveryRequest& request) {
  std::optional<NumberRuns> places = places_of_healthy_replicas(request);
  if (!places) return false;
  plan.places = *std::move(places);
  plan.to = &plans.configuration(request.to, racks_at(request.offer, plan.places), request.variant);
  plan.fetch.emplace();
  resume(plan);
  return true;
}

}  // namespace

bool offers_empty_node(const Offer& offer, const state::StateStore& store, int nodes) {
  const std::vector<int>& lost = store.failed_nodes();
  if (offer.in_place()) return !lost.empty();
  return offer.candidates.highest() >= nodes ||
         std::ranges::any_of(lost, [&](int node) { return offer.candidates.contains(node); });
}

std::vector<TimedPhase> climb(const policy::RecoverySpec& spec, const std::vector<policy::Rung>& rungs,
                              policy::JobSize size, bool has_spare) {
  std::vector<TimedPhase> phases;
  Time unready = has_spare && spec.standby ? to_time(spec.time(*spec.standby, size)) : Time{};
  for (const policy::Rung rung : rungs) {
    phases.push_back({rung == policy::Rung::regroup ? Phase::regroup : Phase::restart,
                      to_time(spec.time(rung, size)), policy::destroyed_by(rung), rung});
    unready -= std::min(unready, phases.back().duration);
  }
  if (unready > Time{}) phases.push_back({Phase::waiting, unready, phases.back().destroyed, rungs.back()});
  return phases;
}

TimeByPhase RecoveryPlan::time() const {
  TimeByPhase time;
  if (save) time[Phase::checkpoint] = save->duration;
  for (const TimedPhase& each : phases) time[each.phase] += each.duration;
  return time;
}

state::RestorePoint restore_point(const RecoveryRequest& request) {
  RecoveryPlan plan{.after = request.store};
  keep_readable(plan, request);
  return plan.after.newest(request.from->replication);
}

RecoveryPlan plan_recovery(PlanCache& plans, const RecoveryRequest& request, Itemize itemize) {
  const Workload& workload = plans.workload();
  const Configuration& from = *request.from;
  RecoveryPlan plan{.after = request.store};
  plan.rung = request.last_rung();
  const state::StateStore& store = plan.after;
  keep_readable(plan, request);
  if (request.offer.in_place() && store.on_gpus()) plan.damage = store.damage();
  const state::RestorePoint& restore = plan.restore = store.newest(from.replication);

  const auto stop_whole_job = [&] {
    RecoveryRequest whole = request;
    whole.scope = policy::Scope::job;
    return plan_recovery(plans, whole, itemize);
  };
  if (request.scope == policy::Scope::group && restore.source != state::Source::peer) return stop_whole_job();

  if (plans.step_cache().fidelity() == Fidelity::jump && drop_replicas(plan, plans, request)) return plan;

  // If the surviving GPUs keep their state and their places, only the lost shards need a plan.
  const bool only_gaps = request.offer.in_place() && restore.in_memory() && !restore.resets_optimizer &&
                         store.on_gpus() == restore.version;
  TpSymmetry symmetry = request.offer.gpus.empty() ? tp_symmetry_of(workload, request.to) : TpSymmetry{};
  // Replicas join from live GPUs, so what earlier layouts with another tp have left behind must not count.
  state::StateStore before = request.scope == policy::Scope::group ? store.only_live() : store;
  if (restore.in_memory()) {
    symmetry = symmetry.with(before.symmetry());
    before = before.aligned(symmetry);
  }
  ShardMap needed = only_gaps ? before.lost() : ShardMap();
  ShardMap held = only_gaps ? before.shards(restore, search_for(needed, request)) : before.shards(restore);

  plan.places = NumberRuns(choose_places(plans, request, held, symmetry));
  plan.to = &plans.configuration(request.to, racks_at(request.offer, plan.places), request.variant);
  // Other racks can mean other holders, and then the store has to work out which copies still count.
  if (plan.places.empty() && plan.to != &from) plan.places.append({0, plan.to->nodes()});
  const std::vector<int> places = plan.places.list();
  if (!only_gaps)
    needed = in_offered_places(in_symmetry(plan.to->live, symmetry), workload.cluster, request.offer, places);

  Fabric fabric = fabric_of(request, *plan.to, places);
  fabric.set_software(plan.to->software);
  fabric.set_width(symmetry.width);
  planner::StepCache& cache = plans.step_cache();
  transfer::Move move =
      itemize == Itemize::no && request.scope == policy::Scope::job
          ? cache.moves().price(fabric, held, needed, from.checkpointing.load)
          : transfer::plan_move(workload, fabric, held, needed, cache.fidelity(), from.checkpointing.load);
  ensure(move.plan.is_complete || restore.resets_optimizer || restore.source == state::Source::scratch,
         "every restored shard has a live holder");
  if (request.scope == policy::Scope::job) {
    add_phases(plan, plans.policy(), request, move);
  } else if (spares_healthy_nodes(request, move, symmetry)) {
    Fabric each_gpu = fabric;
    each_gpu.set_width(1);
    plan.fetch = move.plan.transfers.empty()
                     ? InFlight{}
                     : from.steps->begin(transfer::in_background(each_gpu, expanded(move.plan, symmetry)));
  } else {
    return stop_whole_job();
  }
  if (!plan.places.empty()) plan.senders = move.senders;
  plan.bytes = move.bytes;
  plan.storage_bytes = move.storage_bytes;
  if (itemize == Itemize::yes) {
    plan.itemization = std::make_shared<Itemization>(
        Itemization{std::move(fabric), symmetry, std::move(held), std::move(needed), std::move(move)});
  }
  resume(plan);
  return plan;
}

}  // namespace elsim::recovery
