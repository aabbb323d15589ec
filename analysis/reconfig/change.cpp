#include "analysis/reconfig/change.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "sim/base/lists.hpp"
#include "sim/layout/nvlink_groups.hpp"
#include "sim/scenario/limits.hpp"
#include "sim/state/cells.hpp"
#include "sim/transfer/assignment.hpp"

namespace elsim::reconfig {
namespace {

bool any_below(const std::vector<int>& nodes, int count) {
  return std::ranges::any_of(nodes, [&](int node) { return node < count; });
}

}  // namespace

Cluster ChangePlanner::cluster_for(int nodes) {
  Cluster cluster = plans_.workload().cluster;
  if (!cluster.racks.nvlink || !cluster.pinned.empty()) return cluster;
  if (const planner::Ranking ranking = layout_on(nodes); !ranking.leaders.empty())
    cluster.pinned = starting_nodes(plans_.workload(), ranking.leaders.front().layout);
  return cluster;
}

planner::Ranking ChangePlanner::layout_on(int nodes) {
  const std::optional<Layout>& stated = plans_.spec().layout;
  if (!stated || nodes < nodes_of(plans_.workload(), *stated) || nodes > plans_.workload().cluster.nodes)
    return plans_.layouts().ranking(nodes);
  if (const std::optional<std::string>& shortage = plans_.layouts().shortage(*stated))
    return {.shortage = "the stated layout does not fit: " + *shortage};
  return {{{*stated}}};
}

Seconds ChangePlanner::step(const Layout& layout) {
  return scenario::checked_step(plans_.layouts().step_time(layout));
}

recovery::RecoveryRequest ChangePlanner::request_for(const NodeChange& change, const Layout& from,
                                                     const Layout& to) {
  const Workload& workload = plans_.workload();
  const int used = nodes_of(workload, from);
  const recovery::Configuration& before =
      plans_.configuration(from, plans_.racks_of(change.numbers_of(numbers_below(used))));
  // Each tier holds an older version than the nearer ones, and the GPUs and their copies hold the newest.
  state::StateStore store(workload, before.live, before.copies);
  state::Version version = 0;
  for (const recovery::Configuration::CheckpointTier& tier : before.tiers | std::views::reverse) {
    if (tier.periodic) store.commit_checkpoint(version, tier.tier, tier.shards);
    ++version;
  }
  store.train_to(version, true);
  for (const int node : change.lost) {
    if (node < used) store.lose(node);
  }
  // GPUs train on after a snapshot, so all of them go back to it if any has to.
  if (before.replication.takes_snapshots() &&
      store.newest(before.replication).source == state::Source::replica)
    store.train_to(version + 1);

  std::vector<int> candidates = change.remaining();
  recovery::Offer offer{.racks = plans_.racks_of(change.numbers)};
  if (to == from && std::ssize(candidates) >= used) {
    // The order of the candidates breaks ties, so each node comes in its present place. Gaps take the lowest
    // of the other nodes, and the highest are left over.
    const std::vector<int> kept = transfer::fill_gaps(numbers_below(used), candidates);
    std::ranges::copy(kept, candidates.begin());
    // Where racks matter, a rank would lose more by moving to another rack than its state costs to move.
    if (workload.cluster.racks.placement_matters()) offer.places = kept;
  }
  offer.candidates = NumberRuns(candidates);
  offer.gpus = change.gpus;
  if (!offer.gpus.empty()) offer.places.clear();
  for (std::size_t rank = 0; rank < offer.gpus.size(); rank += workload.cluster.gpus_per_node)
    offer.places.push_back(offer.gpus[rank].node);
  const policy::RecoverySpec& recovery = policy().recovery;
  // For a planned change, spares get ready while the job still trains.
  offer.has_spare =
      !change.lost.empty() && recovery.standby && recovery::offers_empty_node(offer, store, used);
  recovery::RecoveryRequest request{&before, std::move(store), to, std::move(offer)};
  if (!recovery.ladder.empty()) request.rungs = {recovery.ladder.front().rung};
  return request;
}

PricedChange ChangePlanner::price(const recovery::RecoveryRequest& request, recovery::Itemize itemize) {
  const recovery::RecoveryPlan plan = plan_recovery(plans_, request, itemize);
  PricedChange priced{plan.places.list(), plan.time(), {.bytes = plan.bytes}, plan.itemization, plan.rung};
  if (!request.store.damage().gpus.empty()) priced.time[Phase::detect] = to_time(policy().recovery.detect);
  priced.spans = {{Phase::detect, priced.time[Phase::detect]},
                  {Phase::checkpoint, priced.time[Phase::checkpoint]}};
  for (const recovery::TimedPhase& phase : plan.phases)
    priced.spans.emplace_back(phase.phase, phase.duration);
  priced.refill = plan.refill;
  priced.to = plan.to;
  if (!plan.itemization) return priced;
  priced.move = plan.itemization->move;
  for (transfer::TransferPlan* transfers : {&priced.move.plan, &priced.move.staging.parking})
    *transfers = expanded(*transfers, plan.itemization->symmetry);
  return priced;
}

ChangeResult ChangePlanner::plan(const NodeChange& change, const std::optional<Layout>& target,
                                 recovery::Itemize itemize) {
  ChangeResult result;
  const auto first_of = [&](const planner::Ranking& ranking) -> std::optional<Layout> {
    if (!ranking.leaders.empty()) return ranking.leaders.front().layout;
    result.reason = ranking.shortage;
    return std::nullopt;
  };
  result.from = first_of(layout_on(change.nodes));
  if (!result.from) return result;
  const Layout& from = *result.from;
  const int left = static_cast<int>(change.remaining().size());
  const bool same_nodes = change.leaving.empty() && change.lost.empty() && change.added == 0;
  result.to = target ? target : first_of(same_nodes ? plans_.layouts().ranking(left) : layout_on(left));

  const int used = nodes_of(plans_.workload(), from);
  if (result.to == from && change.gpus.empty() && !any_below(change.leaving, used) &&
      !any_below(change.lost, used)) {
    result.restore = {.source = state::Source::peer, .tier = state::Tier::gpu};
    result.priced = {numbers_below(used)};
    return result;
  }
  const recovery::RecoveryRequest request = request_for(change, from, result.to.value_or(from));
  result.restore = restore_point(request);
  if (!result.to) return result;
  if (result.restore.source == state::Source::scratch) {
    result.reason = "the state is lost, and the policy writes no checkpoints";
  } else if (const std::optional<std::string>& shortage = plans_.layouts().shortage(*result.to)) {
    result.reason = "the new layout does not fit: " + *shortage;
  } else {
    result.priced = price(request, itemize);
  }
  return result;
}

ChangeAnalysis ChangePlanner::analyse(const NodeChange& change, const Layout& from, const Layout& to,
                                      const PricedChange& priced) {
  const Workload& workload = plans_.workload();
  const Cluster& cluster = workload.cluster;
  recovery::RecoveryRequest restart = request_for(change, from, to);
  if (!restart.store.checkpoint()) restart.store.commit_checkpoint(0);
  restart.through_storage = true;
  const recovery::Configuration& after =
      plans_.configuration(to, plans_.racks_of(change.numbers_of(priced.nodes)));
  ChangeAnalysis analysis{.restart = price(restart),
                          .step_before = step(from),
                          .step_after = scenario::checked_step(after.send_cycle().per_step())};
  if (analysis.step_after < analysis.step_before)
    analysis.payback_steps = std::ceil(priced.total() / (analysis.step_before - analysis.step_after));
  if (!priced.itemization) return analysis;

  if (!priced.refill.idle())
    analysis.unprotected =
        to_seconds(overlap_with_steps(*priced.to->steps, priced.refill, copy_channel).duration);
  const auto& [fabric, symmetry, held, needed, move] = *priced.itemization;
  const ShardMap slots = live_shards(after.placement(), symmetry);
  // A given mapping may group the ranks differently, and so need fewer bytes than any assignment of whole
  // nodes.
  Bytes bytes = transfer::least_bytes(workload, held, slots, after.nodes(), change.remaining());
  if (!change.gpus.empty()) bytes = std::min(bytes, move.bytes);
  const Seconds time = transfer::least_move_time(workload, fabric, held, needed, after.checkpointing.load);
  // If the plan meets a bound, rounding must not put the bound above it.
  analysis.least_bytes = std::abs((bytes - move.bytes).value) <= after.nodes() ? move.bytes : bytes;
  analysis.least_time = std::abs((time - move.time).value) <= move.time.value * 1e-9 ? move.time : time;
  transfer::Bottleneck& link = analysis.bottleneck = transfer::bottleneck_of(cluster, fabric, priced.move);
  if (of_rack(link)) {
    int node = 0;
    while (fabric.rack(node) != link.owner) ++node;
    link.owner = change.number(node) / cluster.racks.nodes;
  } else {
    link.owner = change.number(link.owner);
  }
  return analysis;
}

}  // namespace elsim::reconfig
