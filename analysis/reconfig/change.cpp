#include "analysis/reconfig/change.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "sim/layout/nvlink_groups.hpp"
#include "sim/state/cells.hpp"
#include "sim/step/background.hpp"
#include "sim/transfer/assignment.hpp"
#include "sim/transfer/group_assignment.hpp"

namespace elsim::reconfig {
namespace {

Fabric fabric_for(const Cluster& cluster, const NodeChange& change, TpSymmetry symmetry) {
  std::vector<int> seats = change.numbers;
  if (cluster.racks.repack) {
    for (int i = 0; i < std::min(change.added, static_cast<int>(change.lost.size())); ++i)
      seats[change.nodes + i] = seats[change.lost[i]];
  }
  Fabric fabric(cluster, cluster.racks_of(seats));
  fabric.set_width(symmetry.width);
  return fabric;
}

/// The nodes in an order in which those of a layout on `count` nodes keep their places.
std::vector<int> in_their_places(const std::vector<int>& nodes, int count) {
  std::vector<int> places(count);
  std::iota(places.begin(), places.end(), 0);
  places = transfer::fill_gaps(std::move(places), nodes);
  // Gaps take the lowest of the other nodes, so the highest are left over.
  places.insert(places.end(), nodes.begin() + count, nodes.end());
  return places;
}

/// Whether every node of the layout is still there.
bool undisturbed(const Workload& workload, const NodeChange& change, const Layout& layout) {
  const auto in_use = [&](int node) { return node < nodes_of(workload, layout); };
  return std::ranges::none_of(change.leaving, in_use) && std::ranges::none_of(change.lost, in_use);
}

/// Whether a node that the layout uses is lost.
bool struck(const Workload& workload, const NodeChange& change, const Layout& layout) {
  return !undisturbed(workload, {.lost = change.lost}, layout);
}

}  // namespace

Seconds Passage::total() const {
  return to_seconds(std::accumulate(time.all.begin(), time.all.end(), Time{}));
}

Seconds Passage::moving() const {
  return to_seconds(time[job::Phase::checkpoint] + time[job::Phase::transfer] + time[job::Phase::load]);
}

const planner::Ranking& Changer::fastest_on(int nodes) {
  const auto [entry, added] = fastest_.try_emplace(nodes);
  if (added && nodes == 0) entry->second.shortage = "no node is left";
  if (added && nodes > 0)
    entry->second = evaluator_.rank(planner::space_within(nodes, spec_->options, spec_->any_zero));
  return entry->second;
}

Cluster Changer::cluster_for(int nodes) {
  Cluster cluster = spec_->workload.cluster;
  if (!cluster.racks.nvlink || !cluster.pinned.empty()) return cluster;
  if (const planner::Ranking& ranking = layout_on(nodes); !ranking.leaders.empty())
    cluster.pinned = starting_nodes(spec_->workload, ranking.leaders.front().layout);
  return cluster;
}

const planner::Ranking& Changer::layout_on(int nodes) {
  const std::optional<Layout>& stated = spec_->layout;
  if (!stated || nodes < nodes_of(spec_->workload, *stated) || nodes > spec_->workload.cluster.nodes)
    return fastest_on(nodes);
  stated_ = {{{*stated}}};
  if (const std::optional<std::string>& shortage = evaluator_.shortage(*stated))
    stated_ = {.shortage = "the stated layout does not fit: " + *shortage};
  return stated_;
}

state::Recovery Changer::what_survives(const NodeChange& change, const Layout& from,
                                       TpSymmetry& symmetry) const {
  const Placement placement(spec_->workload, from);
  const ReplicationPlan replication = evaluator_.replicate(placement);
  state::StateStore store(spec_->workload, state::share_live(placement),
                          state::share_copies(placement, replication));
  symmetry = symmetry.with(store.symmetry());
  for (const int node : change.lost) store.lose(node);
  state::Recovery recovery = store.aligned(symmetry).recover(replication);
  if (recovery.source == state::Source::replica && replication.takes_snapshots()) {
    // All go back to the snapshot, which the GPUs have trained on from.
    std::erase_if(recovery.shards, [&](const Shard& shard) {
      return shard.place.is_gpu() && (!recovery.resets_optimizer || shard.slice.kind != StateKind::moments);
    });
  }
  return recovery;
}

Seconds Changer::save_time(const Layout& layout) const {
  if (const std::optional<Seconds> stated = policy_->checkpointing->saving().write_time) return *stated;
  StepSimulator steps(Placement(spec_->workload, layout), {}, Fidelity::jump);
  Backlog backlog;
  backlog[checkpoint_channel] = steps.begin(checkpoint_transfer(steps.placement(), false));
  return to_seconds(steps.wait(backlog, checkpoint_channel).duration);
}

Passage Changer::passage(const NodeChange& change, const Layout& from, const Layout& to, ShardMap held,
                         TpSymmetry symmetry, bool in_memory) const {
  const Workload& workload = spec_->workload;
  const ShardMap slots = live_shards(Placement(workload, to), symmetry);
  const int count = nodes_of(workload, to);
  const std::vector<int> candidates =
      to == from ? in_their_places(change.remaining(), count) : change.remaining();
  // Where racks matter, a place would lose more by moving to another than its state costs.
  const bool stays = to == from && workload.cluster.racks.scatter();
  const Fabric fabric = fabric_for(workload.cluster, change, symmetry);
  const transfer::Load load = policy_->checkpointing->saving().load;
  Passage passage{stays ? std::vector(candidates.begin(), candidates.begin() + count)
                        : transfer::assign_in_groups(workload, to, held, slots, candidates, fabric.racks()),
                  std::move(held), symmetry};
  passage.move = transfer::plan_move(workload, fabric, passage.held, state::on_nodes(slots, passage.nodes),
                                     Fidelity::jump, load);
  for (transfer::TransferPlan* plan : {&passage.move.plan, &passage.move.staging.parking})
    *plan = expanded(*plan, symmetry);

  const policy::RecoveryTimes& recovery = policy_->recovery;
  const bool failure = struck(workload, change, from);
  if (failure) passage.time[job::Phase::detect] = to_time(recovery.detect);
  if (in_memory) {
    passage.time[job::Phase::regroup] = to_time(recovery.regroup);
    passage.time[job::Phase::transfer] = to_time(passage.move.time);
    return passage;
  }
  if (!failure) passage.time[job::Phase::checkpoint] = to_time(save_time(from));
  passage.time[job::Phase::restart] = to_time(recovery.restart);
  passage.time[job::Phase::load] =
      to_time(policy_->checkpointing->saving().read_time.value_or(passage.move.time));
  return passage;
}

Outlook Changer::outlook(const NodeChange& change, const std::optional<Layout>& target) {
  const Workload& workload = spec_->workload;
  Outlook outlook;
  const auto first_of = [&](const planner::Ranking& ranking) -> std::optional<Layout> {
    if (!ranking.leaders.empty()) return ranking.leaders.front().layout;
    outlook.reason = ranking.shortage;
    return std::nullopt;
  };
  outlook.from = first_of(layout_on(change.nodes));
  if (!outlook.from) return outlook;
  const Layout& from = *outlook.from;
  const int left = static_cast<int>(change.remaining().size());
  const bool same_nodes = change.leaving.empty() && change.lost.empty() && change.added == 0;
  outlook.to = target ? target : first_of(same_nodes ? fastest_on(left) : layout_on(left));

  if (outlook.to == from && undisturbed(workload, change, from)) {
    outlook.source = state::Source::peer;
    Passage& stay = outlook.passage.emplace(
        Passage{std::vector<int>(nodes_of(workload, from)), live_shards(Placement(workload, from))});
    std::iota(stay.nodes.begin(), stay.nodes.end(), 0);
    return outlook;
  }
  const TpSymmetry next = tp_symmetry_of(workload, outlook.to.value_or(from));
  TpSymmetry symmetry = next;
  state::Recovery recovery = what_survives(change, from, symmetry);
  const bool saved = policy_->checkpointing->saving().periodic || !struck(workload, change, from);
  if (!recovery.in_memory() && saved) {
    recovery.source = state::Source::checkpoint;
    symmetry = next;
    recovery.shards = state::whole_state(workload, Place::storage());
  }
  outlook.source = recovery.source;
  outlook.resets_optimizer = recovery.resets_optimizer;
  outlook.lost = recovery.lost;
  outlook.weights_survive = recovery.weights_survive;
  if (!outlook.to) return outlook;
  if (recovery.source == state::Source::scratch) {
    outlook.reason = "the state is lost, and the policy writes no checkpoints";
  } else if (const std::optional<std::string>& shortage = evaluator_.shortage(*outlook.to)) {
    outlook.reason = "the new layout does not fit: " + *shortage;
  } else {
    outlook.passage =
        passage(change, from, *outlook.to, std::move(recovery.shards), symmetry, outlook.recoverable());
  }
  return outlook;
}

Appraisal Changer::appraise(const NodeChange& change, const Layout& from, const Layout& to,
                            const Passage& passage) {
  const Workload& workload = spec_->workload;
  const Fabric fabric = fabric_for(workload.cluster, change, passage.symmetry);
  const ShardMap slots = live_shards(Placement(workload, to), passage.symmetry);
  Appraisal appraisal{
      transfer::least_bytes(workload, passage.held, slots, nodes_of(workload, to), change.remaining()),
      transfer::least_move_time(workload, fabric, passage.held, state::on_nodes(slots, passage.nodes),
                                policy_->checkpointing->saving().load),
      transfer::bottleneck_of(workload.cluster, fabric, passage.move),
      this->passage(change, from, to, state::whole_state(workload, Place::storage()),
                    tp_symmetry_of(workload, to), false),
      evaluator_.step(from),
      workload.cluster.racks.scatter()
          ? evaluator_.step(to, workload.cluster.racks_of(change.numbers_of(passage.nodes)))
          : evaluator_.step(to)};
  if (transfer::Bottleneck& link = appraisal.bottleneck; of_rack(link)) {
    int node = 0;
    while (fabric.rack(node) != link.owner) ++node;
    link.owner = change.number(node) / workload.cluster.racks.nodes;
  } else {
    link.owner = change.number(link.owner);
  }
  // Where a bound is met, rounding must not put it above what meets it.
  const transfer::Move& move = passage.move;
  if (std::abs((appraisal.least_bytes - move.bytes).value) <= nodes_of(workload, to))
    appraisal.least_bytes = move.bytes;
  if (std::abs((appraisal.least_time - move.time).value) <= move.time.value * 1e-9)
    appraisal.least_time = move.time;
  if (appraisal.step_after < appraisal.step_before)
    appraisal.payback_steps = std::ceil(passage.total() / (appraisal.step_before - appraisal.step_after));
  return appraisal;
}

}  // namespace elsim::reconfig
