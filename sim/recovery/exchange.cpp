#include "sim/recovery/exchange.hpp"

#include <algorithm>

#include "sim/base/lists.hpp"
#include "sim/layout/shares.hpp"

namespace elsim::recovery {
namespace {

int shards_in(const Layout& layout) { return sharding_of(layout, 0, Part::dense).moments; }

/// Returns the mask of the bits whose exchange in `from` turns each ZeRO shard of `to` into another. That is
/// so if each shard of `to` lies within one of `from`, and for bits that exchange only replicas with the same
/// shard.
int bits_towards(const Layout& from, const Layout& to) {
  if (!to.vacant.empty()) return to.pipelines == from.pipelines && shards_in(to) == shards_in(from) ? ~0 : 0;
  const bool nests =
      is_regular(to) && to.stage(0).tp == from.stage(0).tp && shards_in(to) % shards_in(from) == 0;
  int bits = 0;
  for (int bit = 1; bit < from.lanes(); bit *= 2) {
    if (nests || bit % shards_in(from) == 0) bits |= bit;
  }
  return bits;
}

}  // namespace

Exchange::Exchange(const Placement& placement, int bits)
    : placement_(&placement), bits_(bits), nodes_(placement.fabric().nodes()) {
  const std::vector<Worker>& workers = placement.workers();
  for (int index = 0; index < std::ssize(workers); ++index) {
    for (std::size_t rank = 0; rank < workers[index].gpus.size(); ++rank)
      nodes_[workers[index].gpus[rank].node] = workers[worker(index)].gpus[rank].node;
  }
}

int Exchange::worker(int index) const {
  const int replica = placement_->workers()[index].replica;
  return index - replica + (replica ^ bits_);
}

bool Exchange::keeps_gpus_in_place() const {
  const std::vector<Worker>& workers = placement_->workers();
  return std::ranges::all_of(workers, [&](const Worker& each) {
    return std::ranges::equal(
        each.gpus, workers[worker(placement_->index(each))].gpus,
        [&](Place gpu, Place other) { return Place{node(gpu.node), gpu.gpu} == other; });
  });
}

bool Exchange::keeps(const ReplicationPlan& replication) const {
  return std::ranges::all_of(replication.copies, [&](Copy copy) {
    copy.worker = worker(copy.worker);
    for (Place& holder : copy.holders) holder.node = node(holder.node);
    return std::ranges::count(replication.copies_of(copy.worker), copy) > 0;
  });
}

int Exchange::bits_of(const Configuration& configuration) {
  const Placement& placement = configuration.placement();
  const Layout& layout = placement.layout();
  const int replicas = placement.pipelines();
  const Racks& racks = placement.workload().cluster.racks;
  if (racks.oversubscription > 1 || !has_many_equal_replicas(placement)) return 0;
  int bits = 0;
  for (int bit = 1; replicas % (2 * bit) == 0; bit *= 2) {
    // Each shard group must become a shard group.
    if (shards_in(layout) % (2 * bit) != 0 && bit % shards_in(layout) != 0) continue;
    const Exchange exchange(placement, bit);
    const auto is_kept = [&](const Configuration::CheckpointTier& tier) { return exchange.keeps(tier.plan); };
    if (exchange.keeps_gpus_in_place() && exchange.keeps(configuration.replication) &&
        std::ranges::all_of(configuration.tiers, is_kept))
      bits |= bit;
  }
  return bits;
}

std::optional<Exchange> Exchange::of(const RecoveryRequest& request) {
  const Configuration& from = *request.from;
  const Offer& offer = request.offer;
  const std::vector<int> damaged = request.store.movable_damage();
  if (damaged.size() != 1 || offer.in_place() || !offer.racks.empty() ||
      request.scope != policy::Scope::job || request.variant != from.variant ||
      offer.places.empty() != request.to.vacant.empty() || from.exchangeable_bits() == 0)
    return std::nullopt;
  const int bits = from.placement().worker_on({damaged.front(), 0})->replica & from.exchangeable_bits() &
                   bits_towards(from.layout(), request.to);
  return bits == 0 ? std::nullopt : std::optional(Exchange(from.placement(), bits));
}

void Exchange::renumber(std::vector<int>& nodes) const {
  for (int& number : nodes) number = node(number);
  std::ranges::sort(nodes);
}

RecoveryRequest Exchange::applied_to(RecoveryRequest request) const {
  const std::vector<int> damaged = request.store.movable_damage();
  request.store = request.store.with_damage_moved(damaged, {node(damaged.front())});
  std::vector<int> candidates = request.offer.candidates.list();
  renumber(candidates);
  request.offer.candidates = NumberRuns(candidates);
  Layout& to = request.to;
  if (to.vacant.empty()) return request;

  // The nodes that stay keep their places, so the layout is renumbered with them. The job then goes on in the
  // renumbered layout, which is as fast as the one that the policy asked for.
  std::vector<int>& places = request.offer.places;
  for (const int vacant : to.vacant) places.insert(places.begin() + vacant, -1);
  std::vector<int> renumbered;
  for (const int other : nodes_) {
    if (places[other] >= 0) renumbered.push_back(node(places[other]));
  }
  places = std::move(renumbered);
  renumber(to.vacant);
  for (StandIn& stand_in : to.stand_ins) {
    stand_in.worker = worker(stand_in.worker);
    for (int& runner : stand_in.runners) runner = worker(runner);
  }
  std::ranges::sort(to.stand_ins);
  return request;
}

void Exchange::undo_in(RecoveryPlan& plan) const {
  std::vector<int> places = plan.places.list();
  for (int& place : places) place = node(place);
  plan.places = NumberRuns(places);
  renumber(plan.senders);
}

}  // namespace elsim::recovery
