#include "sim/job/time_accounting.hpp"

namespace elsim::job {

TimeAccounting::TimeAccounting(const recovery::Configuration& configuration, Time reference_step)
    : reference_step_(reference_step),
      store_(configuration.placement().workload(), configuration.live, configuration.copies),
      overheads_{{0, {}}} {}

void TimeAccounting::enter(const TrainingPeriod& period, Time elapsed,
                           const recovery::Configuration& configuration) {
  in_steps_ += elapsed - period.blocked;
  blocked_ += period.blocked;
  live_ = period.live;
  const bool follows = configuration.replication.sends_gradients();
  store_.train_to(live_.version, follows);
  // A holder that is sent the full state keeps the gradients that arrive meanwhile, and catches up.
  if (period.copies)
    store_.commit_copies(follows ? live_.version : period.copies->version, configuration.copies);
  if (period.checkpoint) store_.commit_checkpoint(period.checkpoint->version);

  // The live mark is entered last, since it also includes any wait after its step.
  for (const std::optional<Mark>& mark : {period.copies, period.checkpoint, std::optional(live_)}) {
    if (mark) overheads_[mark->version] = mark->overhead;
  }
  const std::vector<state::Version> held = store_.versions();
  std::erase_if(overheads_,
                [&](const auto& entry) { return !std::ranges::binary_search(held, entry.first); });
}

Time TimeAccounting::time_to(const Mark& mark) const {
  const Overhead& overhead = mark.overhead;
  return reference_step_ * mark.version - overhead.forgone + overhead.degraded + overhead.redundancy +
         overhead.checkpoint;
}

Time TimeAccounting::lost_work() const { return in_steps_ - time_to(live_); }

void TimeAccounting::add_to(TimeByPhase& time) const {
  time[Phase::useful] += reference_step_ * live_.version - live_.overhead.forgone;
  time[Phase::degraded] += live_.overhead.degraded;
  time[Phase::redundancy] += live_.overhead.redundancy;
  time[Phase::checkpoint] += live_.overhead.checkpoint + blocked_;
  time[Phase::lost_work] += lost_work();
}

}  // namespace elsim::job
