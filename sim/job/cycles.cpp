// The part of Trainer that knows when transfers are due, finds cycles of them, and jumps over those cycles.

#include <algorithm>
#include <limits>

#include "sim/job/trainer.hpp"

namespace elsim::job {
namespace {

constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

// A jump changes only the totals. This many cycles are simulated after it, so that recent versions commit.
constexpr std::int64_t cycles_after_jump = 2;

std::int64_t periods_in(std::int64_t amount, std::int64_t period) {
  return amount <= 0 ? 0 : (amount - 1) / period + 1;
}

}  // namespace

Trainer::Age Trainer::age_of(Channel channel) const {
  const Track& track = tracks_[channel];
  if (!track.interval) return {};
  return {version() - track.version, channel == copy_channel ? Time{} : training_clock() - track.began};
}

/// A checkpoint is put off while the last one is in flight. So is a snapshot of the copies, unless it has a
/// stated interval, for which training waits.
std::int64_t Trainer::periods_until_due(Channel channel, Age period) const {
  const Track& track = tracks_[channel];
  const bool is_awaited = channel == copy_channel && configuration_->replication.every_steps > 0;
  if (!track.interval || (!backlog_[channel].idle() && !is_awaited)) return unlimited;
  if (track.is_missing && backlog_[channel].idle()) return 0;
  const Age age = age_of(channel);
  return std::max(periods_in((track.interval->time - age.time).count(), period.time.count()),
                  periods_in(track.interval->steps - age.steps, period.steps));
}

/// Is called when a channel starts a transfer. Its cycles are looked for only between the transfers of
/// channels with longer intervals, whose own cycles then span them.
void Trainer::find_cycle(Channel channel, const std::optional<Limit>& jump_limit) {
  const auto length = [&](Channel of) {
    const std::optional<Age>& interval = tracks_[of].interval;
    const double steps = interval ? std::max(static_cast<double>(interval->steps),
                                             to_seconds(interval->time) / to_seconds(bare_step_))
                                  : std::numeric_limits<double>::infinity();
    return std::pair(steps, of);
  };
  bool is_disturbed = !jump_limit || start_ != StepStart{};
  for (const Channel other : channels) {
    is_disturbed |= length(other) > length(channel) && !backlog_[other].idle();
    if (length(other) < length(channel)) tracks_[other].marker.reset();
  }
  Track& track = tracks_[channel];
  if (is_disturbed || !track.marker) track.marker_lifetime = 1;
  if (is_disturbed) {
    track.marker.reset();
    return;
  }
  // Brent's method: a marker is kept for twice as long each time, until it outlasts the cycle.
  if (!track.marker || !jump(*track.marker, jump_limit.value())) {
    if (track.marker &&
        totals_.starts[channel] - track.marker->totals.starts[channel] < track.marker_lifetime)
      return;
    track.marker_lifetime *= 2;
  }
  track.marker = cycle_marker();
}

Trainer::CycleMarker Trainer::cycle_marker() const {
  CycleMarker marker{totals_, backlog_, {}, stalled_};
  for (const Channel channel : channels) marker.ages[channel] = age_of(channel);
  return marker;
}

/// Returns whether a cycle has passed since the marker, and skips as many more cycles as fit before the
/// limit, and before the next transfer of any channel that took no part in the cycle.
bool Trainer::jump(const CycleMarker& earlier, Limit limit) {
  const Totals& then = earlier.totals;
  const Time period = now() - then.now;
  const Time blocked = totals_.blocked - then.blocked;
  const Age cycle{version() - then.live.version, period - blocked};
  if (cycle.steps == 0 || backlog_ != earlier.backlog || stalled_ != earlier.stalled) return false;
  std::int64_t cycles = std::min((limit.until - now()) / period, (limit.last - version()) / cycle.steps);
  for (const Channel channel : channels) {
    if (totals_.starts[channel] == then.starts[channel]) {
      cycles = std::min(cycles, backlog_[channel].idle() ? periods_until_due(channel, cycle) : 0);
    } else if (age_of(channel) != earlier.ages[channel]) {
      return false;
    } else if (tracks_[channel].commits.count == 0) {
      cycles = 0;  // a rollback may need the first commit, so that is never skipped
    }
  }
  cycles -= cycles_after_jump;
  if (cycles <= 0) return true;

  Overhead each = totals_.live.overhead;
  each.add(then.live.overhead, -1);
  totals_.live.overhead.add(each, cycles);
  totals_.live.version += cycle.steps * cycles;
  totals_.now += period * cycles;
  totals_.blocked += blocked * cycles;
  for (const Channel channel : channels) {
    const std::int64_t transfers = totals_.starts[channel] - then.starts[channel];
    if (transfers == 0) continue;
    Track& track = tracks_[channel];

    track.commits.count += transfers * cycles;
    totals_.starts[channel] += transfers * cycles;
    track.version += cycle.steps * cycles;
    track.began += cycle.time * cycles;
  }
  return true;
}

}  // namespace elsim::job
