#include "sim/recovery/configuration.hpp"

#include <algorithm>

#include "sim/base/lists.hpp"
#include "sim/faults/failure_rates.hpp"
#include "sim/recovery/exchange.hpp"
#include "sim/state/cells.hpp"
#include "sim/step/steady_state.hpp"

namespace elsim::recovery {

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
      step_cache_(&step_cache) {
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

const EquivalentNodes& Configuration::equivalent_nodes() const {
  if (equivalent_nodes_) return *equivalent_nodes_;
  std::vector plans{&replication};
  for (const CheckpointTier& tier : tiers) plans.push_back(&tier.plan);
  return equivalent_nodes_.emplace(*steps, plans, step_cache_->fidelity());
}

int Configuration::exchangeable_bits() const {
  if (!exchangeable_bits_) exchangeable_bits_ = Exchange::bits_of(*this);
  return *exchangeable_bits_;
}

const SendCycle& Configuration::send_cycle() const {
  return replication.takes_snapshots() ? step_cache_->send_cycle(*steps, all_sends(), replication.every_steps)
                                       : step_cache_->send_cycle(*steps, {}, 0);
}

const InFlight& Configuration::all_sends() const {
  if (!all_sends_) all_sends_ = begin_all_copies(*steps, replication);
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

/// Returns the copies of which those nodes hold any part.
std::set<int> Configuration::copies_on(const std::vector<int>& nodes) const {
  if (held_copies_.empty()) {
    for (const Copy& copy : replication.copies) {
      for_each_run(
          std::span(copy.holders), [](Place gpu) { return gpu.node; },
          [&](std::span<const Place> gpus) {
            held_copies_.emplace_back(gpus.front().node, replication.index(copy));
          });
    }
    std::ranges::sort(held_copies_);
  }
  std::set<int> found;
  for (const int node : nodes) {
    for (const auto& [_, copy] :
         std::ranges::equal_range(held_copies_, node, {}, &std::pair<int, int>::first))
      found.insert(copy);
  }
  return found;
}

InFlight Configuration::refill(std::optional<ShardMap> lacking) const {
  if (copies->all().empty() || (lacking && lacking->empty())) return {};
  if (!lacking) return all_sends();
  ShardMap& missing = *lacking;
  std::vector<int> short_nodes(missing.size());
  std::ranges::transform(missing, short_nodes.begin(), [](const Shard& shard) { return shard.place.node; });
  short_nodes.erase(std::ranges::unique(short_nodes).begin(), short_nodes.end());
  std::ranges::sort(missing);
  const auto lacks = [&](const ShardMap& shards) {
    return std::ranges::any_of(shards,
                               [&](const Shard& each) { return std::ranges::binary_search(missing, each); });
  };
  CopyOrder order;
  std::set<int> snapshots;
  for (const int index : copies_on(short_nodes)) {
    const Copy& copy = replication.copies[index];
    if (!lacks(copy_shards(placement(), replication, copy, copies->symmetry()))) continue;
    order.copies.push_back(index);
    snapshots.insert(copy.worker);
  }
  // Periodic snapshots stay on the workers' own hosts, so only a worker that has lost its own needs a new
  // one.
  if (replication.takes_snapshots()) {
    snapshots = placement().workers_on(short_nodes);
    std::erase_if(snapshots, [&](int index) {
      return !lacks(
          snapshot_shards(placement(), replication, placement().workers()[index], copies->symmetry()));
    });
  }
  order.snapshots.assign(snapshots.begin(), snapshots.end());
  return steps->begin(copy_transfer(steps->lean_placement(), replication, order));
}

Time Configuration::save_time(const CheckpointTier& tier) const {
  return stall_of(begin_checkpoint(tier, policy::CheckpointMode::blocking, checkpointing.write_time));
}

}  // namespace elsim::recovery
