#include "sim/recovery/configuration.hpp"

#include <algorithm>

#include "sim/base/lists.hpp"
#include "sim/faults/failure_rates.hpp"
#include "sim/recovery/exchange.hpp"
#include "sim/state/cells.hpp"
#include "sim/step/steady_state.hpp"

namespace elsim::recovery {
namespace {

/// Pipelines that the step simulator folds into one are interchangeable, if they share no node and keep their
/// copies to themselves. Each of their nodes is equivalent to the same node of the first such pipeline.
std::vector<int> equivalent_nodes(const Configuration& configuration, Fidelity fidelity) {
  StepSimulator& steps = *configuration.steps;
  const Placement& placement = steps.placement();
  const Cluster& cluster = placement.workload().cluster;
  std::vector<int> first = numbers_below(placement.fabric().nodes());
  const std::vector<Worker>& workers = placement.workers();
  const auto pipeline_on = [&](Place gpu) {
    const Worker* worker = placement.worker_on(gpu);
    return worker != nullptr ? worker->pipeline : -1;
  };
  const auto keeps_apart = [&](const Worker& worker) {
    return std::ranges::all_of(worker.gpus,
                               [&](Place gpu) { return pipeline_on({gpu.node, 0}) == worker.pipeline; });
  };
  const auto stays = [&](const Copy& copy) {
    return std::ranges::all_of(copy.holders,
                               [&](Place gpu) { return pipeline_on(gpu) == workers[copy.worker].pipeline; });
  };
  const auto tier_stays = [&](const Configuration::CheckpointTier& tier) {
    return std::ranges::all_of(tier.plan.copies, stays);
  };
  // Without traffic between stages, the folding does not show which racks a pipeline stands in.
  const bool racks_unseen =
      placement.stages() == 1 && (cluster.racks.nvlink || cluster.racks.oversubscription > 1);
  if (fidelity == Fidelity::exact || racks_unseen || !placement.layout().vacant.empty() ||
      !std::ranges::all_of(workers, keeps_apart) ||
      !std::ranges::all_of(configuration.replication.copies, stays) ||
      !std::ranges::all_of(configuration.tiers, tier_stays)) {
    return first;
  }
  const Folding folding = steps.stage().folding;
  for (const Worker& worker : workers) {
    const int behind =
        (worker.pipeline - folding[worker.pipeline]) * placement.layout().stage(worker.stage).dp;
    const Worker& like = placement.worker(worker.replica - behind, worker.stage);
    for (std::size_t rank = 0; rank < worker.gpus.size(); ++rank)
      first[worker.gpus[rank].node] = like.gpus[rank].node;
  }
  return first;
}

}  // namespace

Configuration::Configuration(planner::StepCache& step_cache, const policy::PolicySpec& policy,
                             const Placement& placement, const std::vector<int>& racks, int number)
    : variant(number),
      replication(policy.replicate(placement, racks, number)),
      checkpointing(policy.checkpointing->options()),
      software(policy.recovery.stack.software(policy::job_size(placement.workload(), placement.layout()))),
      steps(step_cache.shared_simulator(placement, replication)),
      bare_steps(step_cache.shared_simulator(placement, {})),
      live(state::share_live(placement)),
      copies(state::share_copies(placement, replication)),
      lacks_holders(policy.redundancy->traits().keeps_copies &&
                    (replication.copies.empty() || !placement.layout().vacant.empty())),
      schedule_(policy.checkpointing.get()),
      fidelity_(step_cache.fidelity()) {
  if (const std::optional<faults::FailureRates> failures = faults::failure_rates(
          step_cache.spec(), step_cache.spec().workload.cluster, policy.recovery.link_timeout))
    mtbf_ = failures->node_mtbf / placement.fabric().nodes();
  for (const policy::TierOptions& options : checkpointing.node_tiers) {
    CheckpointTier& tier = tiers.emplace_back(CheckpointTier{options, policy.place_tier(placement, options)});
    tier.shards = state::share_copies(placement, tier.plan);
  }
  tiers.push_back({static_cast<const policy::TierOptions&>(checkpointing)});
}

const Configuration::CheckpointTier* Configuration::find(state::Tier tier) const {
  const auto found = std::ranges::find(tiers, tier, &CheckpointTier::tier);
  return found == tiers.end() ? nullptr : &*found;
}

Time Configuration::stall_of(const InFlight& checkpoint) const {
  Backlog backlog;
  backlog[checkpoint_channel] = checkpoint;
  return steps->wait(backlog, checkpoint_channel).duration;
}

/// `stated` replaces the simulated time of a write to shared storage.
InFlight Configuration::begin_checkpoint(const CheckpointTier& tier, policy::CheckpointMode mode,
                                         std::optional<Seconds> stated) const {
  using enum policy::CheckpointMode;
  Background transfer;
  if (tier.shards) {
    transfer = copy_transfer(steps->lean_placement(), tier.plan, all_copies(placement(), tier.plan));
    if (mode == blocking) transfer.end_snapshot();
  } else if (!stated) {
    transfer = checkpoint_transfer(steps->lean_placement(), mode != blocking, software);
  } else if (mode == async) {
    // A stated time runs from the start to the commit, and the snapshot is its first part.
    const Time snapshot = std::min(stall_of(begin_checkpoint(tier, mode, {})), to_time(*stated));
    transfer = timed_transfer({snapshot, to_time(*stated) - snapshot});
  } else {
    transfer = timed_transfer({to_time(*stated)});
  }
  transfer.stalls = mode != lazy;
  if (transfer.stalls) transfer.snapshot_phases = std::max(transfer.snapshot_phases, 1);
  return steps->begin(std::move(transfer));
}

int Configuration::first_equivalent(int node) const {
  if (first_equivalent_.empty()) first_equivalent_ = equivalent_nodes(*this, fidelity_);
  return first_equivalent_[node];
}

int Configuration::exchangeable_bits() const {
  if (!exchangeable_bits_) exchangeable_bits_ = Exchange::bits_of(*this);
  return *exchangeable_bits_;
}

const InFlight& Configuration::all_sends() const {
  if (!all_sends_)
    all_sends_ = steps->begin(
        copy_transfer(steps->lean_placement(), replication, all_copies(placement(), replication)));
  return *all_sends_;
}

const InFlight& Configuration::checkpoint(const CheckpointTier& tier) const {
  if (!tier.transfer) tier.transfer = begin_checkpoint(tier, tier.mode, checkpointing.write_time);
  return *tier.transfer;
}

const policy::CheckpointCost& Configuration::checkpoint_cost(const CheckpointTier& tier) const {
  if (tier.cost) return *tier.cost;
  const Overlap overlap = overlap_with_steps(*steps, checkpoint(tier), channel_of(tier.tier));
  return tier.cost.emplace(policy::CheckpointCost{to_seconds(overlap.duration), to_seconds(overlap.delay),
                                                  to_seconds(overlap.stall)});
}

const std::optional<policy::Interval>& Configuration::interval(const CheckpointTier& tier) const {
  if (tier.interval || !tier.periodic) return tier.interval;
  return tier.interval = schedule_->interval(tier.tier, mtbf_, [&] { return checkpoint_cost(tier); });
}

InFlight Configuration::refill(std::optional<ShardMap> lacking) const {
  if (copies->all().empty() || (lacking && lacking->empty())) return {};
  if (!lacking) return all_sends();
  ShardMap& missing = *lacking;
  std::vector<bool> short_of(placement().fabric().nodes());
  for (const Shard& shard : missing) short_of[shard.place.node] = true;
  std::ranges::sort(missing);
  const auto lacks = [&](const std::vector<Place>& gpus, auto shards) {
    return (std::ranges::any_of(gpus, [&](Place gpu) { return short_of[gpu.node]; }) &&
            std::ranges::any_of(
                shards(), [&](const Shard& each) { return std::ranges::binary_search(missing, each); }));
  };
  CopyOrder order;
  std::vector<bool> sends(placement().workers().size());
  for (int index = 0; index < std::ssize(replication.copies); ++index) {
    const Copy& copy = replication.copies[index];
    if (!lacks(copy.holders, [&] { return copy_shards(placement(), replication, copy, copies->symmetry()); }))
      continue;
    order.copies.push_back(index);
    sends[copy.worker] = true;
  }
  for (int index = 0; index < std::ssize(sends); ++index) {
    const Worker& worker = placement().workers()[index];
    if (replication.takes_snapshots()
            ? lacks(worker.gpus,
                    [&] { return snapshot_shards(placement(), replication, worker, copies->symmetry()); })
            : sends[index])
      order.snapshots.push_back(index);
  }
  return steps->begin(copy_transfer(steps->lean_placement(), replication, order));
}

Time Configuration::save_time(const CheckpointTier& tier) const {
  return stall_of(begin_checkpoint(tier, policy::CheckpointMode::blocking, checkpointing.write_time));
}

}  // namespace elsim::recovery
