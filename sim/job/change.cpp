#include "sim/job/change.hpp"

#include "sim/job/strategy.hpp"
#include "sim/reconfig/assignment.hpp"
#include "sim/reconfig/cells.hpp"
#include "sim/reconfig/group_assignment.hpp"
#include "sim/reconfig/move.hpp"

namespace elsim {
namespace {

const Holdings& in_mirror(const SharedHoldings& holdings, Mirror mirror) {
  return holdings->mirror() == mirror ? holdings->all() : holdings->unmirrored()->all();
}

std::vector<int> choose_places(Strategy& strategy, const ChangeRequest& request, const Holdings& held,
                               Mirror mirror) {
  const Offer& offer = request.offer;
  if (offer.in_place() || !offer.places.empty()) return offer.places;
  const Workload& workload = strategy.workload();
  const SharedHoldings needed = strategy.minds_racks() ? share_live(Placement(workload, request.to))
                                                       : strategy.configuration(request.to, {}).live;
  return assign_in_groups(workload, request.to, held, in_mirror(needed, mirror), offer.candidates,
                          offer.racks);
}

std::vector<int> racks_at(const Offer& offer, const std::vector<int>& places) {
  if (offer.racks.empty() || places.empty()) return offer.racks;
  std::vector<int> racks = places;
  for (int& rack : racks) rack = offer.racks[rack];
  return racks;
}

void add_move(Change& change, Strategy& strategy, const ChangeRequest& request, const Holdings& held,
              const Holdings& needed, Mirror mirror) {
  const Workload& workload = strategy.workload();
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
  fabric.set_width(mirror.width);
  Move move =
      plan_move(workload, fabric, held, needed, strategy.catalog().fidelity(), request.from->saving.load);
  change.senders = std::move(move.senders);
  std::erase(change.senders, Place::storage().node);
  change.bytes = move.bytes;
  change.storage_bytes = move.storage_bytes;
  change.frees_early = move.staging.frees_early;
  change.move = to_time(move.time);
}

}  // namespace

Change work_out(Strategy& strategy, const ChangeRequest& request) {
  Change change{.fallback = request.ledger.fall_back(request.from->protection)};
  // Where the survivors stay as they are, only the gaps need looking at.
  const bool only_gaps = request.offer.in_place() && change.fallback.in_memory() &&
                         !change.fallback.resets_optimizer &&
                         request.ledger.on_gpus() == change.fallback.version;
  Mirror mirror = mirror_of(strategy.workload(), request.to);
  if (change.fallback.in_memory()) mirror = mirror.with(request.ledger.mirror());
  const Ledger before = change.fallback.in_memory() ? request.ledger.aligned(mirror) : request.ledger;
  Holdings needed = only_gaps ? before.lost() : Holdings();
  const Holdings held = before.holdings(change.fallback, only_gaps ? &needed : nullptr);
  change.places = choose_places(strategy, request, held, mirror);
  change.to = &strategy.configuration(request.to, racks_at(request.offer, change.places));
  // Other racks can mean other holders, and then the ledger has to sort out which copies still count.
  if (change.places.empty() && change.to != request.from) {
    change.places.resize(change.to->first_alike.size());
    std::iota(change.places.begin(), change.places.end(), 0);
  }
  if (!only_gaps) needed = in_mirror(change.to->live, mirror);
  if (!only_gaps && !change.places.empty()) needed = on_nodes(std::move(needed), change.places);
  add_move(change, strategy, request, held, needed, mirror);
  if (const std::optional<Seconds> stated = request.from->saving.read_time;
      stated && change.fallback.source == Source::checkpoint)
    change.move = to_time(*stated);

  Ledger after = request.ledger;
  if (!change.fallback.in_memory()) after.restart();
  if (change.places.empty()) {
    after.resume(change.fallback.version, change.to->live);
  } else {
    after.resume(change.fallback.version, change.to->live, change.to->copies, change.places);
    change.ledger = after;
  }
  change.refill = change.to->refill(after.missing(change.to->copies));
  return change;
}

}  // namespace elsim
