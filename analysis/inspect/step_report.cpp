#include "analysis/inspect/step_report.hpp"

#include "sim/layout/nvlink_groups.hpp"
#include "sim/layout/shard_map.hpp"
#include "sim/planner/overload.hpp"
#include "sim/scenario/limits.hpp"
#include "sim/step/estimate.hpp"
#include "sim/step/steady_state.hpp"

namespace elsim::inspect {

StepReport report_step(planner::StepCache& step_cache, const MemoryReport& memory) {
  const Workload& workload = step_cache.spec().workload;
  StepSimulator simulator(memory.placement, memory.replication, step_cache.fidelity());
  StepReport report{profile_step(simulator), {}};
  for (const Pipeline& pipeline : memory.layout().pipelines)
    report.estimate =
        std::max(report.estimate, aceso_estimate(workload, memory.layout().with_only(pipeline)));
  const double seconds = scenario::checked_step(report.profile.time).value;
  report.tokens_per_second = static_cast<double>(workload.training.tokens_per_step()) / seconds;
  report.mfu = workload.model->utilization_per_sequence() * workload.training.global_batch /
               memory.layout().gpus() / seconds;
  if (const std::optional<std::string> split = split_group_warning(memory.placement))
    report.warnings.push_back(*split);
  if (const std::optional<planner::Overload> overload =
          planner::find_overload(step_cache, memory.placement, memory.replication))
    report.warnings.push_back("policy " + memory.policy.value_or("") + ": " + to_text(*overload));
  report.free_interval = planner::shortest_free_interval(step_cache, memory.placement, memory.replication);
  return report;
}

std::vector<HeldCopy> held_copies(const Placement& placement, const ReplicationPlan& replication) {
  const Workload& workload = placement.workload();
  std::map<int, Bytes> by_stage;
  std::vector<HeldCopy> all;
  for (const Copy& copy : replication.copies) {
    const Worker& worker = placement.workers()[copy.worker];
    const auto [each, added] = by_stage.try_emplace(worker.stage);
    if (added)
      each->second = size_of(workload, copy_shards(placement, replication, copy)) /
                     static_cast<double>(worker.gpus.size());
    for (std::size_t i = 0; const Place holder : worker.paired_with(copy.holders))
      all.push_back(
          {rank_of(workload.cluster, worker.gpus[i++]), rank_of(workload.cluster, holder), each->second});
  }
  return all;
}

ExecutedStep execute_step(StepSimulator& simulator) {
  const ReplicationPlan& replication = simulator.replication();
  Backlog backlog;
  backlog[copy_channel] = begin_snapshot(simulator, replication);
  const StepSimulator::Staged staged = simulator.stage(backlog);
  ExecutedStep step{&staged.step.graph, execute(staged.step.graph, staged.environment)};
  if (!replication.takes_snapshots()) return step;
  const Background& transfer = (*staged.environment.transfers)[copy_channel];
  std::vector<Seconds> ends = step.run.phase_ends[copy_channel];
  ends.resize(transfer.phases.size(), step.run.duration);
  step.snapshot = {ends[transfer.snapshot_phases - 1], ends.back()};
  return step;
}

}  // namespace elsim::inspect
