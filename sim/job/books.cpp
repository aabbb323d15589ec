#include "sim/job/books.hpp"

#include <utility>

namespace elsim {

Books::Books(const Configuration& configuration, Time reference_step)
    : reference_step_(reference_step),
      ledger_(configuration.placement().workload(), configuration.live, configuration.copies),
      overheads_{{0, {}}} {}

void Books::enter(const Stretch& stretch, Time elapsed, const Configuration& configuration) {
  in_steps_ += elapsed - stretch.blocked;
  blocked_ += stretch.blocked;
  live_ = stretch.live;
  const bool follows = configuration.protection.sends_gradients();
  ledger_.train_to(live_.version, follows);
  // A holder that is sent the full state keeps the gradients that arrive meanwhile, and catches up.
  if (stretch.copies)
    ledger_.commit_copies(follows ? live_.version : stretch.copies->version, configuration.copies);
  if (stretch.checkpoint) ledger_.commit_checkpoint(stretch.checkpoint->version);

  // The live one comes last, since it includes the waiting after its step.
  for (const std::optional<Mark>& mark : {stretch.copies, stretch.checkpoint, std::optional(live_)}) {
    if (mark) overheads_[mark->version] = mark->overhead;
  }
  const std::vector<Version> held = ledger_.versions();
  std::erase_if(overheads_,
                [&](const auto& entry) { return !std::ranges::binary_search(held, entry.first); });
}

Time Books::time_to(const Mark& mark) const {
  const Overhead& overhead = mark.overhead;
  return reference_step_ * mark.version - overhead.forgone + overhead.degraded + overhead.redundancy +
         overhead.checkpoint;
}

Time Books::lost_work() const { return in_steps_ - time_to(live_); }

void Books::add_to(TimeByPhase& time) const {
  time[Phase::useful] += reference_step_ * live_.version - live_.overhead.forgone;
  time[Phase::degraded] += live_.overhead.degraded;
  time[Phase::redundancy] += live_.overhead.redundancy;
  time[Phase::checkpoint] += live_.overhead.checkpoint + blocked_;
  time[Phase::lost_work] += lost_work();
}

}  // namespace elsim
