#include "sim/job/stop_report.hpp"

namespace elsim::job {

std::optional<Seconds> checkpoint_every(const recovery::Configuration& configuration, state::Tier tier) {
  const std::optional<policy::Interval>& interval = configuration.interval(*configuration.find(tier));
  if (!interval) return std::nullopt;
  const Seconds step = configuration.send_cycle().per_step();
  return std::max(interval->time, step * static_cast<double>(interval->steps));
}

void note_conditions(RunContext& run, const TrainingPeriod& period, const Mark& before, Time elapsed) {
  const Workload& workload = run.spec.workload;
  const Layout& layout = run.allocation.layout();
  Outcome& outcome = run.outcome;
  outcome.unprotected += period.unprotected;
  if (layout.batch() < workload.training.global_batch && elapsed > period.blocked) {
    outcome.reduced_batch += elapsed - period.blocked;
    outcome.smallest_batch = std::min(outcome.smallest_batch.value_or(layout.batch()), layout.batch());
  }
  const Time gain = before.overhead.degraded - period.live.overhead.degraded;
  if (gain <= Time{} || layout == run.first_layout ||
      nodes_of(workload, layout) > nodes_of(workload, run.first_layout))
    return;
  outcome.layout_gain += gain;
  if (!outcome.faster_layout) outcome.faster_layout = layout;
}

void note_luck(RunContext& run, const recovery::Configuration& configuration,
               const state::RestorePoint& restore) {
  // What a corruption loses depends on how long it went unnoticed, more than on the last checkpoint.
  if (run.spec.is_random() || !run.timeline.interrupted() ||
      run.timeline.first_fault() == faults::FaultClass::corrupt)
    return;
  Seconds window = to_seconds(configuration.send_cycle().duration);
  const bool from_copies = restore.tier == state::Tier::host && !configuration.replication.copies.empty();
  if (const auto* tier = configuration.find(restore.tier); tier != nullptr && !from_copies) {
    const std::optional<Seconds> every = checkpoint_every(configuration, restore.tier);
    if (!every) return;
    const policy::CheckpointCost& cost = configuration.checkpoint_cost(*tier);
    window = std::max(*every, cost.write - cost.stall);
    run.outcome.reconfigurations.back().mean_lost_work = window / 2 + cost.write - cost.stall;
  }
  run.outcome.lost_work_variance += window.value * window.value / 12;  // the variance of a uniform draw
}

void record_result(RunContext& run, const recovery::RecoveryPlan& plan, std::vector<int> added,
                   int microbatch) {
  Outcome& outcome = run.outcome;
  if (run.timeline.interrupted()) ++outcome.recoveries[static_cast<std::size_t>(plan.restore.source)];
  if (plan.restore.resets_optimizer) ++outcome.optimizer_resets;
  outcome.transfer_bytes += plan.bytes;
  if (!run.timeline.records(Detail::stops)) return;
  Reconfiguration::Result& result = outcome.reconfigurations.back().result.emplace(
      Reconfiguration::Result{plan.restore, run.timeline.now()});
  if (!run.timeline.records(Detail::run_log)) return;
  result.to = plan.to->layout();
  result.step = plan.to->send_cycle().per_step();
  result.move = to_seconds(plan.time().total());
  if (run.allocation.nodes().size() <= Reconfiguration::most_listed) result.nodes = run.allocation.nodes();
  result.added = std::move(added);
  result.rung = plan.rung;
  result.stops_job = !plan.fetch;
  result.microbatch = microbatch;
  result.bytes = plan.bytes;
  result.storage_bytes = plan.storage_bytes;
}

}  // namespace elsim::job
