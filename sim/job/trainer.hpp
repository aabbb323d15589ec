#pragma once

#include <cstdint>
#include <optional>

#include "sim/job/configuration.hpp"

namespace elsim::job {

/// What steps took beyond the reference step.
struct Overhead {
  Time degraded{};
  Time redundancy{};
  Time checkpoint{};
  // Of steps with less than the whole batch:
  std::int64_t sequences_dropped = 0;
  Time forgone{};  // the share of the reference step that they did not earn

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

/// How a stretch of training begins.
struct TrainingStart {
  Time now{};
  Mark live;
  InFlight refill;
  StepStart start;
  Time spent{};  // on that step, before it was cut short
  SlowNodes slow;
  state::Version saved = 0;  // by the last checkpoint
  Time unsaved{};            // the training since then that has been kept
};

/// What a stretch of training has achieved.
struct TrainingPeriod {
  Mark live;
  std::optional<Mark> copies;  // the last that committed
  std::optional<Mark> checkpoint;
  std::int64_t checkpoints = 0;
  Time blocked{};      // by checkpoints
  Time regained{};     // that its first step kept of an earlier stretch
  Time unprotected{};  // the training while a copy was missing
  bool ends_unprotected = false;
  /// Of a step that was cut short, where gradients are sent.
  std::shared_ptr<const Coverage> coverage;
  Time moment{};  // of it, when it stopped
  Time spent{};
};

/// Trains in one configuration until it is stopped: steps, snapshots and checkpoints. Unless the fidelity is
/// exact it jumps over steps that repeat, and over whole cycles of snapshots and of checkpoints.
class Trainer {
 public:
  Trainer(const Configuration& configuration, Time reference_step, Fidelity fidelity,
          TrainingStart resumption);

  /// The last boundary that was reached.
  Time now() const { return totals_.now; }
  state::Version version() const { return totals_.live.version; }
  /// Whether a stop at that moment would cut no step short.
  bool is_between_steps(Time moment) const { return moment == now() && start_ == StepStart{}; }

  /// Completes all that ends by `until`, but no step after `last`.
  void run(Time until, state::Version last);
  /// Completes the step or checkpoint under way, if it ends by `until`.
  bool finish(Time until);
  /// These hold from the first boundary at or after that moment.
  void set_slow(SlowNodes slow, Time from);
  void checkpoint_early(Time from);
  /// Ends the stretch at that moment of what is under way.
  TrainingPeriod stop(Time at);

 private:
  /// All that grows in step with the cycles.
  struct Totals {
    Time now{};
    Mark live;
    Time blocked{};
    std::int64_t checkpoints = 0;
  };
  /// The start of a snapshot or a checkpoint. Between two that agree in all but their totals lies a cycle.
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

  /// The clock, less the time that this stretch stood still for checkpoints.
  Time training_clock() const { return now() - totals_.blocked; }
  void take_news();
  bool has_news() const { return next_slow_ || early_checkpoint_; }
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

  const Configuration* configuration_;
  Time reference_step_;
  bool jumps_;
  Overhead shortfall_;  // of each step
  SlowNodes slow_;
  Time bare_step_;  // with no protection
  std::optional<SlowNodes> next_slow_;
  bool early_checkpoint_ = false;
  Time news_at_{};

  Totals totals_;
  Backlog backlog_;
  std::array<Mark, channels.size()> in_flight_;
  std::array<std::optional<Mark>, channels.size()> committed_;
  Overhead stalled_;  // waiting for the send buffer; it belongs to the next step, if there is one
  StepStart start_;
  Time spent_;
  Time regained_{};
  state::Version last_snapshot_;
  state::Version version_at_checkpoint_;  // that the last one holds
  Time time_at_checkpoint_;               // on the training clock, when it began
  Time began_;
  std::optional<Time> protected_at_;  // on the training clock, once all copies are in place

  std::optional<CycleMarker> snapshot_marker_;
  std::optional<CycleMarker> checkpoint_marker_;
  std::int64_t marker_lifetime_ = 1;
};

}  // namespace elsim::job
