#include "sim/job/time_accounting.hpp"

namespace elsim::job {

TimeAccounting::TimeAccounting(const recovery::Configuration& configuration, Time reference_step)
    : reference_step_(reference_step),
      store_(configuration.placement().workload(), configuration.live, configuration.copies),
      overheads_{{0, {}}} {}

void TimeAccounting::enter(const ChannelCommits& commits, state::Version reached,
                           const recovery::Configuration& configuration,
                           const std::vector<state::Version>& clean) {
  const bool follows = configuration.replication.sends_gradients();
  store_.train_to(reached, follows);
  // A holder that is sent the full state keeps the gradients that arrive meanwhile, and catches up.
  if (const Commits& copies = commits[copy_channel]; copies.count > 0) {
    store_.commit_copies(follows ? reached : copies.last.version, configuration.copies);
    overheads_[copies.last.version] = copies.last.overhead;
  }
  for (const recovery::Configuration::CheckpointTier& tier : configuration.tiers) {
    const auto& [count, first, last] = commits[recovery::channel_of(tier.tier)];
    for (const auto& [mark, stands_for] :
         {std::pair(first, std::min<std::int64_t>(count, 1)), std::pair(last, count - 1)}) {
      if (stands_for <= 0) continue;
      store_.commit_checkpoint(mark.version, tier.tier, tier.shards, tier.keep, stands_for);
      overheads_[mark.version] = mark.overhead;
    }
  }
  store_.forget_superseded(clean);
}

void TimeAccounting::enter(const TrainingPeriod& period, Time elapsed) {
  in_steps_ += elapsed - period.blocked;
  blocked_ += period.blocked;
  live_ = period.live;
  // The live mark is entered after those of the commits, since it also includes any wait after its step.
  overheads_[live_.version] = live_.overhead;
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
