#include "sim/recovery/configuration.hpp"

#include <algorithm>

#include "sim/base/lists.hpp"
#include "sim/faults/failure_rates.hpp"
#include "sim/state/cells.hpp"
#include "sim/step/steady_state.hpp"

namespace elsim::recovery {
namespace {

Time stall_of(StepSimulator& steps, const InFlight& checkpoint) {
  Backlog backlog;
  backlog[checkpoint_channel] = checkpoint;
  return steps.wait(backlog, checkpoint_channel).duration;
}

InFlight begin_checkpoint(StepSimulator& steps, policy::CheckpointMode mode, std::optional<Seconds> stated) {
  const bool stalls = mode != policy::CheckpointMode::lazy;
  Background transfer;
  if (!stated) {
    transfer = checkpoint_transfer(steps.placement(), mode != policy::CheckpointMode::blocking);
  } else if (mode == policy::CheckpointMode::async) {
    // A stated time runs from the start to the commit, and the snapshot is its first part.
    const Time snapshot = std::min(stall_of(steps, begin_checkpoint(steps, mode, {})), to_time(*stated));
    transfer = timed_transfer({snapshot, to_time(*stated) - snapshot});
  } else {
    transfer = timed_transfer({to_time(*stated)});
  }
  transfer.stalls = stalls;
  return steps.begin(transfer);
}

/// Pipelines that the step simulator folds into one are interchangeable, if they share no node and keep their
/// copies to themselves. Each of their nodes is equivalent to the same node of the first such pipeline.
std::vector<int> equivalent_nodes(StepSimulator& steps, const ReplicationPlan& replication,
                                  Fidelity fidelity) {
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
  // Without traffic between stages, the folding does not show which racks a pipeline stands in.
  const bool racks_unseen =
      placement.stages() == 1 && (cluster.racks.nvlink || cluster.racks.oversubscription > 1);
  if (fidelity == Fidelity::exact || racks_unseen || !placement.layout().vacant.empty() ||
      !std::ranges::all_of(workers, keeps_apart) || !std::ranges::all_of(replication.copies, stays)) {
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
                             const Placement& placement, const std::vector<int>& racks)
    : replication(policy.replicate(placement, racks)),
      checkpointing(policy.checkpointing->options()),
      steps(&step_cache.simulator(placement, replication)),
      bare_steps(&step_cache.simulator(placement, {})),
      live(state::share_live(placement)),
      copies(state::share_copies(placement, replication)),

      lacks_holders(policy.redundancy->traits().keeps_copies &&
                    (replication.copies.empty() || !placement.layout().vacant.empty())),
      schedule_(policy.checkpointing.get()),
      fidelity_(step_cache.fidelity()) {
  if (const std::optional<faults::FailureRates> failures =
          faults::failure_rates(step_cache.spec(), step_cache.spec().workload.cluster))
    mtbf_ = failures->node_mtbf / placement.fabric().nodes();
}

int Configuration::first_equivalent(int node) const {
  if (first_equivalent_.empty()) first_equivalent_ = equivalent_nodes(*steps, replication, fidelity_);
  return first_equivalent_[node];
}

const InFlight& Configuration::all_sends() const {
  if (!all_sends_)
    all_sends_ = steps->begin(copy_transfer(placement(), replication, all_copies(placement(), replication)));
  return *all_sends_;
}

const InFlight& Configuration::checkpoint() const {
  if (!checkpoint_) checkpoint_ = begin_checkpoint(*steps, checkpointing.mode, checkpointing.write_time);
  return *checkpoint_;
}

const policy::CheckpointCost& Configuration::checkpoint_cost() const {
  if (checkpoint_cost_) return *checkpoint_cost_;
  const Overlap overlap = overlap_with_steps(*steps, checkpoint());
  return checkpoint_cost_.emplace(policy::CheckpointCost{
      to_seconds(overlap.duration), to_seconds(overlap.delay), to_seconds(overlap.stall)});
}

const std::optional<policy::Interval>& Configuration::interval() const {
  if (interval_ || !checkpointing.periodic) return interval_;
  return interval_ = schedule_->interval(mtbf_, [&] { return checkpoint_cost(); });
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
  return steps->begin(copy_transfer(placement(), replication, order));
}

Time Configuration::save_time() const {
  return stall_of(*steps,
                  begin_checkpoint(*steps, policy::CheckpointMode::blocking, checkpointing.write_time));
}

}  // namespace elsim::recovery
