#include "sim/job/trainer.hpp"

#include <algorithm>
#include <utility>

namespace elsim::job {
namespace {

// Each change of speed inside a step has that step simulated again. Beyond this many, further changes wait
// for the step's end.
constexpr std::size_t most_changes_in_step = 32;

/// Returns the backlog with only those two channels.
Backlog only(const Backlog& backlog, Channel one, Channel other) {
  Backlog some;
  some[one] = backlog[one];
  some[other] = backlog[other];
  return some;
}

}  // namespace

Trainer::Trainer(const recovery::Configuration& configuration, Time reference_step, Fidelity fidelity,
                 TrainingStart start)
    : configuration_(&configuration),
      reference_step_(reference_step),
      jumps_(fidelity == Fidelity::jump),
      speeds_{start.slow},
      latest_slow_(std::move(start.slow)),
      bare_step_(configuration.bare_steps->step({}, {}, speeds_).duration),
      totals_{start.now, start.live},
      start_(std::move(start.start)),
      spent_(start.spent),
      began_(now()),
      protected_at_(now()) {
  const ReplicationPlan& replication = configuration.replication;
  tracks_[copy_channel] = {
      .version = version(), .in_flight = totals_.live, .is_missing = !start.refill.idle()};
  if (replication.takes_snapshots()) tracks_[copy_channel].interval = {std::max(replication.every_steps, 1)};
  backlog_[copy_channel] = std::move(start.refill);
  for (const recovery::Configuration::CheckpointTier& tier : configuration.tiers) {
    const TrainingStart::Saved& saved = start.saved[recovery::channel_of(tier.tier)];
    Track& track = tracks_[recovery::channel_of(tier.tier)] = {
        .version = saved.version, .began = now() - saved.since, .is_missing = saved.is_missing};
    if (const std::optional<policy::Interval>& interval = configuration.interval(tier))
      track.interval = {interval->steps, to_time(interval->time)};
  }
  const int whole = configuration.placement().workload().training.global_batch;
  const int dropped = whole - configuration.layout().batch();
  shortfall_ = {.sequences_dropped = dropped,
                .forgone = to_time(to_seconds(reference_step) * dropped / whole)};
  shortfall_.degraded = shortfall_.forgone;
}

void Trainer::set_slow(const SlowNodes& slow, Time from) {
  if (slow == latest_slow_) return;
  latest_slow_ = slow;
  if (speeds_.changes.size() < most_changes_in_step) speeds_.changes.emplace_back(from - now(), slow);
}

void Trainer::pause(Time from, Time to) {
  if (pending_from_ > now()) pending_from_ += to - from;
  totals_.now += to - from;
  stalled_.degraded += to - from;
  for (Track& track : tracks_) {
    track.began += to - from;  // a pause is no training, so it brings no transfer closer
    track.marker.reset();
  }
}

void Trainer::checkpoint_early(Time from) {
  early_checkpoint_ = true;
  pending_from_ = from;
}

void Trainer::start_fetch(InFlight fetch, Time from) {
  next_fetch_ = std::move(fetch);
  pending_from_ = from;
}

void Trainer::apply_pending() {
  if (!has_pending()) return;
  for (Track& track : tracks_) track.marker.reset();
  if (!speeds_.changes.empty() && speeds_.changes.back().first == Time{}) {
    speeds_ = {latest_slow_};
    bare_step_ = configuration_->bare_steps->step({}, {}, speeds_).duration;
  }
  if (now() < pending_from_) return;
  if (next_fetch_) {
    backlog_[join_channel] = std::move(*next_fetch_);
    next_fetch_.reset();
    tracks_[join_channel].commits = {};
  }
  // A write that is under way ends sooner than a new one would, so it is not given up.
  if (tracks_[checkpoint_channel].in_flight.version == version()) early_checkpoint_ = false;
  if (backlog_[checkpoint_channel].idle() && std::exchange(early_checkpoint_, false))
    start(checkpoint_channel, configuration_->checkpoint(configuration_->tiers.back()), std::nullopt);
}

void Trainer::run(Time until, state::Version last) {
  const Limit limit{until, last};
  while (version() < last && !has_fetched() &&
         advance(prepare(jumps_ && !has_pending() ? std::optional(limit) : std::nullopt), limit)) {
  }
}

bool Trainer::finish(Time until) { return advance(prepare(std::nullopt), {until, version() + 1}); }

ChannelCommits Trainer::take_commits() {
  ChannelCommits all;
  for (const Channel channel : channels) {
    if (channel != join_channel) all[channel] = std::exchange(tracks_[channel].commits, {});
  }
  return all;
}

TrainingPeriod Trainer::stop(Time at) {
  TrainingPeriod period;
  if (const Time into = at - now(); into > Time{}) {
    const std::optional<Channel> awaited = prepare(std::nullopt);
    const StepResult step_result = simulate(backlog_, awaited);
    commit(step_result, into);
    if (awaited) (awaited == copy_channel ? stalled_.redundancy : totals_.blocked) += into;
    period.coverage = step_result.coverage;
    period.moment = into;
    period.spent = spent_ + into;
  }
  period.live = totals_.live;
  period.live.overhead.add(stalled_);
  period.blocked = totals_.blocked;
  period.regained = regained_;
  period.ends_unprotected = configuration_->lacks_holders || std::ranges::any_of(tracks_, &Track::is_missing);
  period.unprotected = (period.ends_unprotected ? at - totals_.blocked : protected_at_) - began_;
  return period;
}

/// Starts what is due at this boundary, and returns the channel to wait for if the next step cannot start.
/// Calling it again changes nothing.
std::optional<Channel> Trainer::prepare(const std::optional<Limit>& jump_limit) {
  apply_pending();
  const auto is_due = [&](Channel channel) { return periods_until_due(channel, {1, Time{1}}) == 0; };
  const auto start_checkpoints = [&](bool lazy) {
    for (const recovery::Configuration::CheckpointTier& tier : configuration_->tiers) {
      const Channel channel = recovery::channel_of(tier.tier);
      if ((tier.mode == policy::CheckpointMode::lazy) == lazy && is_due(channel))
        start(channel, configuration_->checkpoint(tier), jump_limit);
    }
  };
  start_checkpoints(false);
  for (const Channel channel : channels) {
    if (configuration_->steps->stalls(backlog_[channel])) return channel;
  }
  if (is_due(copy_channel)) {
    if (!backlog_[copy_channel].idle()) return copy_channel;
    start(copy_channel, configuration_->all_sends(), jump_limit);
  }
  start_checkpoints(true);
  return std::nullopt;
}

void Trainer::start(Channel channel, const InFlight& transfer, const std::optional<Limit>& jump_limit) {
  backlog_[channel] = transfer;
  ++totals_.starts[channel];
  tracks_[channel].version = version();
  tracks_[channel].began = training_clock();
  find_cycle(channel, jump_limit);
  tracks_[channel].in_flight = totals_.live;
}

StepResult Trainer::simulate(const Backlog& backlog, std::optional<Channel> awaited) const {
  return awaited ? configuration_->steps->wait(backlog, *awaited, speeds_)
                 : configuration_->steps->step(backlog, start_, speeds_);
}

bool Trainer::advance(std::optional<Channel> awaited, Limit limit) {
  StepResult step_result = simulate(backlog_, awaited);
  const Time duration = step_result.duration;
  if (now() + duration > limit.until) return false;
  const bool is_blocked = awaited && awaited != copy_channel;

  // Simulating the step without some of the transfers in flight separates their costs. Extra traffic can
  // happen to interleave the other flows better, but it gets no credit for that.
  std::int64_t count = step_result.repeats;
  const auto time_with = [&](Channel channel, bool others_are_idle, Time at_most) {
    if (is_blocked || others_are_idle) return at_most;
    const StepResult fewer = simulate(only(backlog_, copy_channel, channel), awaited);
    count = std::min(count, fewer.repeats);
    return std::min(fewer.duration, at_most);
  };
  const bool no_checkpoints =
      backlog_[host_channel].idle() && backlog_[disk_channel].idle() && backlog_[checkpoint_channel].idle();
  const Time with_join = time_with(join_channel, no_checkpoints, duration);
  const Time with_copies = time_with(copy_channel, backlog_[join_channel].idle(), with_join);

  if (awaited || has_pending()) {
    count = 1;
  } else {
    count = std::min({count, (limit.until - now()) / duration, limit.last - version()});
    for (const Channel channel : channels) count = std::min(count, periods_until_due(channel, {1, duration}));
  }
  commit(step_result, duration);
  if (is_blocked) {
    totals_.blocked += duration;
  } else if (awaited) {
    stalled_.add({with_join - with_copies, with_copies, duration - with_join});
  } else {
    account_steps(duration, with_join, with_copies, count);
  }
  backlog_ = extrapolate(backlog_, std::move(step_result.backlog), count);
  totals_.now += duration * count;
  if (!speeds_.changes.empty()) speeds_.changes = {{Time{}, latest_slow_}};
  return true;
}

/// Enters `count` equal steps. The times are those of one step with all transfers, without checkpoints, and
/// with only the redundant copies.
void Trainer::account_steps(Time duration, Time with_join, Time with_copies, std::int64_t count) {
  // A step that continues after a failure is also charged for the work that it kept from before.
  Time kept{};
  if (start_ != StepStart{}) {
    StepSimulator& steps = *configuration_->steps;
    const Speeds steady{speeds_.slow};
    regained_ = kept =
        std::clamp(steps.step({}, {}, steady).duration - steps.step({}, {start_.microbatch}, steady).duration,
                   Time{}, spent_);
  }
  const Time bare = std::min(
      speeds_.changes.empty() ? bare_step_ : configuration_->bare_steps->step({}, {}, speeds_).duration,
      with_copies + kept);
  totals_.live.overhead.add(
      {bare - reference_step_ + with_join - with_copies, with_copies + kept - bare, duration - with_join},
      count);
  totals_.live.overhead.add(shortfall_, count);
  totals_.live.overhead.add(std::exchange(stalled_, {}));
  totals_.live.version += count;
  start_ = {};
  spent_ = {};
}

void Trainer::commit(const StepResult& step_result, Time up_to) {
  for (const Channel channel : channels) {
    const Time at = step_result.commits[channel].value_or(never + Time{1});
    if (at > up_to) continue;
    Track& track = tracks_[channel];
    if (track.commits.count++ == 0) track.commits.first = track.in_flight;
    track.commits.last = track.in_flight;
    if (!std::exchange(track.is_missing, false)) continue;
    const auto stalls = [&](const InFlight& flight) { return configuration_->steps->stalls(flight); };
    protected_at_ =
        std::max(protected_at_, training_clock() + (std::ranges::any_of(backlog_, stalls) ? Time{} : at));
  }
}

}  // namespace elsim::job
