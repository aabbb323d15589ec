#include "sim/job/trainer.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace elsim::job {
namespace {

constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

// A jump changes only the totals. This many cycles are simulated after it, so that recent versions commit.
constexpr std::int64_t cycles_after_jump = 2;

std::int64_t divide_up(std::int64_t a, std::int64_t b) { return a <= 0 ? 0 : (a - 1) / b + 1; }

}  // namespace

Trainer::Trainer(const recovery::Configuration& configuration, Time reference_step, Fidelity fidelity,
                 TrainingStart start)
    : configuration_(&configuration),
      reference_step_(reference_step),
      jumps_(fidelity == Fidelity::jump),
      slow_(std::move(start.slow)),
      bare_step_(configuration.bare_steps->step({}, {}, slow_).duration),
      totals_{start.now, start.live},
      start_(std::move(start.start)),
      spent_(start.spent),
      last_snapshot_(version()),
      version_at_checkpoint_(start.saved),
      time_at_checkpoint_(now() - start.unsaved),
      began_(now()) {
  if (start.refill.idle()) protected_at_ = now();
  backlog_[copy_channel] = std::move(start.refill);
  in_flight_[copy_channel] = totals_.live;
  const int whole = configuration.placement().workload().training.global_batch;
  const int dropped = whole - configuration.layout().batch();
  shortfall_ = {.sequences_dropped = dropped,
                .forgone = to_time(to_seconds(reference_step) * dropped / whole)};
  shortfall_.degraded = shortfall_.forgone;
}

void Trainer::set_slow(SlowNodes slow, Time from) {
  if (slow == next_slow_.value_or(slow_)) return;
  next_slow_ = std::move(slow);
  pending_from_ = from;
}

void Trainer::checkpoint_early(Time from) {
  early_checkpoint_ = true;
  pending_from_ = from;
}

void Trainer::apply_pending() {
  if (!has_pending() || now() < pending_from_) return;
  if (next_slow_) {
    slow_ = *std::move(next_slow_);
    next_slow_.reset();
    bare_step_ = configuration_->bare_steps->step({}, {}, slow_).duration;
  }
  // A write that is under way ends sooner than a new one would, so it is not given up.
  if (in_flight_[checkpoint_channel].version == version()) early_checkpoint_ = false;
  if (backlog_[checkpoint_channel].idle() && std::exchange(early_checkpoint_, false))
    start_checkpoint(std::nullopt);
  snapshot_marker_.reset();
  checkpoint_marker_.reset();
}

void Trainer::run(Time until, state::Version last) {
  const Limit limit{until, last};
  while (version() < last &&
         advance(prepare(jumps_ && !has_pending() ? std::optional(limit) : std::nullopt), limit)) {
  }
}

bool Trainer::finish(Time until) { return advance(prepare(std::nullopt), {until, version() + 1}); }

TrainingPeriod Trainer::stop(Time at) {
  TrainingPeriod period;
  if (const Time into = at - now(); into > Time{}) {
    const std::optional<Channel> awaited = prepare(std::nullopt);
    const StepResult step_result = simulate(backlog_, awaited);
    commit(step_result, into);
    if (awaited == checkpoint_channel) totals_.blocked += into;
    if (awaited == copy_channel) stalled_.redundancy += into;
    period.coverage = step_result.coverage;
    period.moment = into;
    period.spent = spent_ + into;
  }
  period.live = totals_.live;
  period.live.overhead.add(stalled_);
  period.copies = committed_[copy_channel];
  period.checkpoint = committed_[checkpoint_channel];
  period.checkpoints = totals_.checkpoints;
  period.blocked = totals_.blocked;
  period.regained = regained_;
  const Time end = at - totals_.blocked;
  period.ends_unprotected = configuration_->lacks_holders || !protected_at_;
  period.unprotected = (configuration_->lacks_holders ? end : protected_at_.value_or(end)) - began_;
  return period;
}

/// Starts what is due at this boundary, and returns the channel to wait for if the next step cannot start.
/// Calling it again changes nothing.
std::optional<Channel> Trainer::prepare(const std::optional<Limit>& jump_limit) {
  apply_pending();
  const bool lazy = configuration_->checkpointing.mode == policy::CheckpointMode::lazy;
  const auto checkpoint_due = [&] { return periods_to_checkpoint(Time{1}, 1) == 0; };
  if (!lazy && checkpoint_due()) start_checkpoint(jump_limit);
  if (configuration_->steps->stalls(backlog_[checkpoint_channel])) return checkpoint_channel;
  if (steps_to_snapshot() == 0) {
    if (!backlog_[copy_channel].idle()) return copy_channel;
    start_snapshot(jump_limit);
  }
  if (lazy && checkpoint_due()) start_checkpoint(jump_limit);
  return std::nullopt;
}

std::int64_t Trainer::steps_to_snapshot() const {
  const ReplicationPlan& replication = configuration_->replication;
  if (!replication.takes_snapshots()) return unlimited;
  if (replication.every_steps == 0 && !backlog_[copy_channel].idle()) return unlimited;
  return std::max<std::int64_t>(last_snapshot_ + std::max(replication.every_steps, 1) - version(), 0);
}

/// How many periods of that time and that many steps pass before a checkpoint is due.
std::int64_t Trainer::periods_to_checkpoint(Time period, std::int64_t steps) const {
  const std::optional<policy::Interval>& interval = configuration_->interval();
  if (!interval || !backlog_[checkpoint_channel].idle()) return unlimited;
  return std::max(
      divide_up((time_at_checkpoint_ + to_time(interval->time) - training_clock()).count(), period.count()),
      divide_up(version_at_checkpoint_ + interval->steps - version(), steps));
}

StepResult Trainer::simulate(const Backlog& backlog, std::optional<Channel> awaited) const {
  return awaited ? configuration_->steps->wait(backlog, *awaited, slow_)
                 : configuration_->steps->step(backlog, start_, slow_);
}

bool Trainer::advance(std::optional<Channel> awaited, Limit limit) {
  StepResult step_result = simulate(backlog_, awaited);
  if (now() + step_result.duration > limit.until) return false;
  // Simulating the step without the checkpoint in flight separates the checkpoint's cost from the
  // redundancy's.
  const bool shared = awaited != checkpoint_channel && !backlog_[checkpoint_channel].idle();
  StepResult alone = shared ? simulate({backlog_[copy_channel], {}}, awaited)
                            : StepResult{.duration = step_result.duration, .repeats = step_result.repeats};
  // Extra traffic can happen to interleave the other flows better, but it gets no credit for that.
  alone.duration = std::min(alone.duration, step_result.duration);
  const Time checkpoint_share = step_result.duration - alone.duration;

  std::int64_t count = 1;
  if (!awaited && !has_pending()) {
    count = std::min({step_result.repeats, alone.repeats, (limit.until - now()) / step_result.duration,
                      limit.last - version(), steps_to_snapshot(),
                      periods_to_checkpoint(step_result.duration, 1)});
  }
  commit(step_result, step_result.duration);
  if (awaited == checkpoint_channel) {
    totals_.blocked += step_result.duration;
  } else if (awaited) {
    stalled_.add({.redundancy = alone.duration, .checkpoint = checkpoint_share});
  } else {
    // A step that continues after a failure is also charged for the work that it kept from before.
    Time kept{};
    if (start_ != StepStart{}) {
      StepSimulator& steps = *configuration_->steps;
      regained_ = kept =
          std::clamp(steps.step({}, {}, slow_).duration - steps.step({}, {start_.microbatch}, slow_).duration,
                     Time{}, spent_);
    }
    const Time bare = std::min(bare_step_, alone.duration + kept);
    totals_.live.overhead.add({bare - reference_step_, alone.duration + kept - bare, checkpoint_share},
                              count);
    totals_.live.overhead.add(shortfall_, count);
    totals_.live.overhead.add(std::exchange(stalled_, {}));
    totals_.live.version += count;
    start_ = {};
    spent_ = {};
  }
  backlog_ = extrapolate(backlog_, std::move(step_result.backlog), count);
  totals_.now += step_result.duration * count;
  return true;
}

void Trainer::commit(const StepResult& step_result, Time up_to) {
  for (const Channel channel : channels) {
    const Time at = step_result.commits[channel].value_or(never + Time{1});
    if (at > up_to) continue;
    committed_[channel] = in_flight_[channel];
    if (channel == checkpoint_channel) {
      ++totals_.checkpoints;
    } else if (!protected_at_) {
      const bool stalled = configuration_->steps->stalls(backlog_[checkpoint_channel]);
      protected_at_ = training_clock() + (stalled ? Time{} : at);
    }
  }
}

void Trainer::start_snapshot(const std::optional<Limit>& jump_limit) {
  backlog_[copy_channel] = configuration_->all_sends();
  last_snapshot_ = version();
  if (jump_limit && snapshot_marker_) jump(*snapshot_marker_, *jump_limit);
  if (backlog_[checkpoint_channel].idle()) snapshot_marker_ = cycle_marker();
  in_flight_[copy_channel] = totals_.live;
}

void Trainer::start_checkpoint(const std::optional<Limit>& jump_limit) {
  backlog_[checkpoint_channel] = configuration_->checkpoint();
  snapshot_marker_.reset();
  // Brent's method: a marker is kept for twice as long each time, until it outlasts the cycle.
  const bool repeats = jump_limit && checkpoint_marker_ && jump(*checkpoint_marker_, *jump_limit);
  if (repeats || !checkpoint_marker_ ||
      totals_.checkpoints - checkpoint_marker_->totals.checkpoints >= marker_lifetime_) {
    if (!repeats) marker_lifetime_ *= 2;
    checkpoint_marker_ = cycle_marker();
  }
  in_flight_[checkpoint_channel] = totals_.live;
  version_at_checkpoint_ = version();
  time_at_checkpoint_ = training_clock();
}

Trainer::CycleMarker Trainer::cycle_marker() const {
  const std::int64_t age = configuration_->replication.takes_snapshots() ? version() - last_snapshot_ : 0;
  return {totals_, backlog_[copy_channel], age, stalled_};
}

/// Returns whether a cycle has passed since the marker, and skips as many more cycles as fit. A jump over
/// snapshots stops short of the next checkpoint.
bool Trainer::jump(const CycleMarker& earlier, Limit limit) {
  const CycleMarker here = cycle_marker();
  if (here.copies != earlier.copies || here.steps_since_snapshot != earlier.steps_since_snapshot ||
      here.stalled != earlier.stalled) {
    return false;
  }
  const Totals& then = earlier.totals;
  const Time period = now() - then.now;
  const std::int64_t steps = version() - then.live.version;
  const std::int64_t cycles = std::min({(limit.until - now()) / period, (limit.last - version()) / steps,
                                        periods_to_checkpoint(period, steps)}) -
                              cycles_after_jump;
  if (cycles <= 0) return true;
  totals_.now += period * cycles;
  totals_.live.version += steps * cycles;
  Overhead each = here.totals.live.overhead;
  each.add(then.live.overhead, -1);
  totals_.live.overhead.add(each, cycles);
  totals_.blocked += (here.totals.blocked - then.blocked) * cycles;
  totals_.checkpoints += (here.totals.checkpoints - then.checkpoints) * cycles;
  last_snapshot_ += steps * cycles;
  return true;
}

}  // namespace elsim::job
