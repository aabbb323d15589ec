#pragma once

#include <cstdint>
#include <optional>

#include "sim/recovery/configuration.hpp"

namespace elsim::job {

/// The time that steps took beyond the reference step, by cause.
struct Overhead {
  Time degraded{};
  Time redundancy{};
  Time checkpoint{};
  // These two are nonzero only for steps with less than the global batch.
  std::int64_t sequences_dropped = 0;
  Time forgone{};  // the share of the reference step that the dropped sequences stand for

  void add(const Overhead& other, std::int64_t times = 1) {
    degraded += other.degraded * times;
    redundancy += other.redundancy * times;
    checkpoint += other.checkpoint * times;
    sequences_dropped += other.sequences_dropped * times;
    forgone += other.forgone * times;
  }
  friend bool operator==(const Overhead&, const Overhead&) = default;
};

/// A version, and the overhead of all steps up to it. Going back to the version takes the accounts back too.
struct Mark {
  state::Version version = 0;
  Overhead overhead;
};

/// How a period of training begins.
struct TrainingStart {
  Time now{};
  Mark live;
  InFlight refill;
  StepStart start;
  Time spent{};  // the time already spent on the first step, before a fault interrupted it
  SlowNodes slow;
  state::Version saved = 0;  // the version of the last checkpoint
  Time unsaved{};            // the time in the steps since that checkpoint
};

/// What a period of training has achieved.
struct TrainingPeriod {
  Mark live;
  std::optional<Mark> copies;      // the last redundant copies that committed
  std::optional<Mark> checkpoint;  // the last checkpoint that committed
  std::int64_t checkpoints = 0;
  Time blocked{};      // the time that training stood still for checkpoints
  Time regained{};     // the work that the first step kept from an earlier period
  Time unprotected{};  // the training while a copy was missing
  bool ends_unprotected = false;
  // These three describe the step that the stop interrupted, if it did.
  std::shared_ptr<const Coverage> coverage;  // when each of its gradient sends arrives
  Time moment{};                             // how far it had run in this period
  Time spent{};                              // how long it had run in all periods
};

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

  /// Completes all that ends by `until`, but no step after `last`.
  void run(Time until, state::Version last);
  /// Completes the step or checkpoint under way, if it ends by `until`.
  bool finish(Time until);
  // These two take effect at the first step boundary at or after `from`.
  void set_slow(SlowNodes slow, Time from);
  void checkpoint_early(Time from);
  /// Ends the period at that time, which may lie inside a step or a checkpoint.
  TrainingPeriod stop(Time at);

 private:
  /// The sums that grow by the same amount in each cycle.
  struct Totals {
    Time now{};
    Mark live;
    Time blocked{};
    std::int64_t checkpoints = 0;
  };
  /// The trainer's state when a snapshot or a checkpoint starts. If two markers differ only in their totals,
  /// training between them is a cycle that will repeat.
  struct CycleMarker {
    Totals totals;
    InFlight copies;
    std::int64_t steps_since_snapshot = 0;
    Overhead stalled;
  };
  struct Limit {
    Time until{};
    state::Version last = 0;
  };

  /// The clock, less the time that this period stood still for checkpoints.
  Time training_clock() const { return now() - totals_.blocked; }
  void apply_pending();
  bool has_pending() const { return next_slow_ || early_checkpoint_; }
  std::optional<Channel> prepare(const std::optional<Limit>& jump_limit);
  bool advance(std::optional<Channel> awaited, Limit limit);
  StepResult simulate(const Backlog& backlog, std::optional<Channel> awaited) const;
  void commit(const StepResult& step_result, Time up_to);

  void start_snapshot(const std::optional<Limit>& jump_limit);
  void start_checkpoint(const std::optional<Limit>& jump_limit);
  CycleMarker cycle_marker() const;
  bool jump(const CycleMarker& earlier, Limit limit);

  std::int64_t steps_to_snapshot() const;
  std::int64_t periods_to_checkpoint(Time period, std::int64_t steps) const;

  const recovery::Configuration* configuration_;
  Time reference_step_;
  bool jumps_;
  Overhead shortfall_;  // what each step loses by a reduced batch
  SlowNodes slow_;
  Time bare_step_;  // the time of a step without redundancy or checkpoints
  std::optional<SlowNodes> next_slow_;
  bool early_checkpoint_ = false;
  Time pending_from_{};

  Totals totals_;
  Backlog backlog_;
  std::array<Mark, channels.size()> in_flight_;
  std::array<std::optional<Mark>, channels.size()> committed_;
  Overhead stalled_;  // the wait for the send buffer, which is charged to the next step
  StepStart start_;
  Time spent_;
  Time regained_{};
  state::Version last_snapshot_;
  state::Version version_at_checkpoint_;  // the version that the last checkpoint holds
  Time time_at_checkpoint_;               // when that checkpoint began, on the training clock
  Time began_;
  std::optional<Time> protected_at_;  // when all copies were in place, on the training clock

  std::optional<CycleMarker> snapshot_marker_;
  std::optional<CycleMarker> checkpoint_marker_;
  std::int64_t marker_lifetime_ = 1;
};

}  // namespace elsim::job
