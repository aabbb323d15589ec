#pragma once

#include <cstdint>
#include <optional>

#include "sim/job/training_period.hpp"
#include "sim/recovery/configuration.hpp"

namespace elsim::job {

/// Trains in one configuration until it is stopped: steps, snapshots and checkpoints. Unless the fidelity is
/// exact it jumps over steps that repeat, and over whole cycles of snapshots and of checkpoints.
class Trainer {
 public:
  Trainer(const recovery::Configuration& configuration, Time reference_step, Fidelity fidelity,
          TrainingStart start);

  /// The time of the last step boundary that was reached.
  Time now() const { return totals_.now; }
  state::Version version() const { return totals_.live.version; }
  /// Whether a stop at that moment would cut no step short.
  bool is_between_steps(Time moment) const { return moment == now() && start_ == StepStart{}; }

  /// Completes all that ends by `until`, but no step after `last`, and none after a fetch has ended.
  void run(Time until, state::Version last);
  /// Completes the step or checkpoint under way, if it ends by `until`.
  bool finish(Time until);
  /// The nodes run at these speeds from that moment on, which may lie inside the step under way.
  void set_slow(const SlowNodes& slow, Time from);
  /// Nothing at all has progressed between the two moments.
  void pause(Time from, Time to);
  // These two take effect at the first step boundary at or after `from`.
  void checkpoint_early(Time from);
  /// Replaces the transfer to joining nodes. An idle one cancels it.
  void start_fetch(InFlight fetch, Time from);
  bool has_fetched() const { return !next_fetch_ && tracks_[join_channel].commits.count > 0; }
  /// Returns what each channel has committed since the last call.
  ChannelCommits take_commits();
  /// Ends the period at that time, which may lie inside a step or a checkpoint.
  TrainingPeriod stop(Time at);

 private:
  /// The sums that grow by the same amount in each cycle.
  struct Totals {
    Time now{};
    Mark live;
    Time blocked{};
    std::array<std::int64_t, channels.size()> starts{};  // the transfers that each channel has begun
  };
  /// The training since a channel's last transfer began.
  struct Age {
    std::int64_t steps = 0;
    Time time{};
    friend bool operator==(const Age&, const Age&) = default;
  };
  /// The trainer's state when a snapshot or a checkpoint starts. If two markers differ only in their totals,
  /// and in the ages of channels that stayed idle, training between them is a cycle that will repeat.
  struct CycleMarker {
    Totals totals;
    Backlog backlog;
    std::array<Age, channels.size()> ages;
    Overhead stalled;
  };
  /// What the trainer knows about one channel.
  struct Track {
    std::optional<Age> interval;  // a transfer is due at this age; nothing if none is ever due
    state::Version version = 0;   // the version that its last transfer holds
    Time began{};                 // when that transfer began, on the training clock
    Mark in_flight;
    Commits commits;
    bool is_missing = false;  // a copy that the policy wants is missing until the next commit
    std::optional<CycleMarker> marker;
    std::int64_t marker_lifetime = 1;
  };
  struct Limit {
    Time until{};
    state::Version last = 0;
  };

  /// The clock, less the time that this period stood still for checkpoints.
  Time training_clock() const { return now() - totals_.blocked; }
  void apply_pending();
  bool has_pending() const { return !speeds_.changes.empty() || early_checkpoint_ || next_fetch_; }
  std::optional<Channel> prepare(const std::optional<Limit>& jump_limit);
  bool advance(std::optional<Channel> awaited, Limit limit);
  StepResult simulate(const Backlog& backlog, std::optional<Channel> awaited) const;
  void account_steps(Time duration, Time with_join, Time with_copies, std::int64_t count);
  void commit(const StepResult& step_result, Time up_to);
  void start(Channel channel, const InFlight& transfer, const std::optional<Limit>& jump_limit);

  // These are defined in cycles.cpp.
  Age age_of(Channel channel) const;
  /// Returns how many periods of that length pass before the channel's next transfer is due.
  std::int64_t periods_until_due(Channel channel, Age period) const;
  void find_cycle(Channel channel, const std::optional<Limit>& jump_limit);
  CycleMarker cycle_marker() const;
  bool jump(const CycleMarker& earlier, Limit limit);

  const recovery::Configuration* configuration_;
  Time reference_step_;
  bool jumps_;
  Overhead shortfall_;  // what each step loses by a reduced batch
  Speeds speeds_;       // during the step under way
  SlowNodes latest_slow_;
  Time bare_step_;  // the time of a step without redundancy or checkpoints
  bool early_checkpoint_ = false;
  std::optional<InFlight> next_fetch_;
  Time pending_from_{};

  Totals totals_;
  Backlog backlog_;
  std::array<Track, channels.size()> tracks_;
  Overhead stalled_;  // the waits for the send buffer and for links, which are charged to the next step
  StepStart start_;
  Time spent_;
  Time regained_{};
  Time began_;
  Time protected_at_;  // when the last missing copy arrived, on the training clock
};

}  // namespace elsim::job
