#include "sim/job/change.hpp"

#include "sim/job/plan_cache.hpp"
#include "sim/state/cells.hpp"
#include "sim/transfer/assignment.hpp"
#include "sim/transfer/group_assignment.hpp"
#include "sim/transfer/move.hpp"

namespace elsim::job {
namespace {

const ShardMap& in_symmetry(const state::SharedShardMap& shards, TpSymmetry symmetry) {
  return shards->symmetry() == symmetry ? shards->all() : shards->expanded()->all();
}

std::vector<int> choose_places(PlanCache& plans, const ChangeRequest& request, const ShardMap& held,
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

void add_move(Change& change, PlanCache& plans, const ChangeRequest& request, const ShardMap& held,
              const ShardMap& needed, TpSymmetry symmetry) {
  const Workload& workload = plans.workload();
  const Offer& offer = request.offer;
  const int numbers = std::max(static_cast<int>(request.from->first_alike.size()),
                               offer.in_place() ? 0 : offer.candidates.back() + 1);
  std::vector<int> racks =
      workload.cluster.racks.scatter() ? offer.racks : request.from->placement().fabric().racks();
  // Where racks are repacked, a newcomer stands in the rack of the place that it takes.
  racks.resize(std::max<std::size_t>(racks.size(), numbers));
  for (int node = 0; !workload.cluster.racks.scatter() && node < std::ssize(change.places); ++node) {
    if (change.places[node] >= request.from->placement().fabric().nodes())
      racks[change.places[node]] = change.to->placement().fabric().rack(node);
  }
  Fabric fabric(workload.cluster, std::move(racks));
  fabric.set_width(symmetry.width);
  transfer::Move move = transfer::plan_move(workload, fabric, held, needed, plans.step_cache().fidelity(),
                                            request.from->saving.load);
  change.senders = std::move(move.senders);
  std::erase(change.senders, Place::storage().node);
  change.bytes = move.bytes;
  change.storage_bytes = move.storage_bytes;
  change.frees_early = move.staging.frees_early;
  change.move = to_time(move.time);
}

}  // namespace

Change work_out(PlanCache& plans, const ChangeRequest& request) {
  Change change{.fallback = request.store.fall_back(request.from->replication)};
  // Where the survivors stay as they are, only the gaps need looking at.
  const bool only_gaps = request.offer.in_place() && change.fallback.in_memory() &&
                         !change.fallback.resets_optimizer &&
                         request.store.on_gpus() == change.fallback.version;
  TpSymmetry symmetry = tp_symmetry_of(plans.workload(), request.to);
  if (change.fallback.in_memory()) symmetry = symmetry.with(request.store.symmetry());
  const state::StateStore before =
      change.fallback.in_memory() ? request.store.aligned(symmetry) : request.store;
  ShardMap needed = only_gaps ? before.lost() : ShardMap();
  const ShardMap held = before.shards(change.fallback, only_gaps ? &needed : nullptr);
  change.places = choose_places(plans, request, held, symmetry);
  change.to = &plans.configuration(request.to, racks_at(request.offer, change.places));
  // Other racks can mean other holders, and then the ledger has to sort out which copies still count.
  if (change.places.empty() && change.to != request.from) {
    change.places.resize(change.to->first_alike.size());
    std::iota(change.places.begin(), change.places.end(), 0);
  }
  if (!only_gaps) needed = in_symmetry(change.to->live, symmetry);
  if (!only_gaps && !change.places.empty()) needed = state::on_nodes(std::move(needed), change.places);
  add_move(change, plans, request, held, needed, symmetry);
  if (const std::optional<Seconds> stated = request.from->saving.read_time;
      stated && change.fallback.source == state::Source::checkpoint)
    change.move = to_time(*stated);

  state::StateStore after = request.store;
  if (!change.fallback.in_memory()) after.restart();
  if (change.places.empty()) {
    after.resume(change.fallback.version, change.to->live);
  } else {
    after.resume(change.fallback.version, change.to->live, change.to->copies, change.places);
    change.store = after;
  }
  change.refill = change.to->refill(after.missing(change.to->copies));
  return change;
}

}  // namespace elsim::job
