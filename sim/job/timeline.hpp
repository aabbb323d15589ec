#pragma once

#include <string>
#include <vector>

#include "sim/faults/fault_injector.hpp"
#include "sim/job/allocation.hpp"
#include "sim/job/outcome.hpp"

namespace elsim::job {

/// A run's clock. Moving it lets the history happen, and tells whether a failure has hit the job.
class Timeline {
 public:
  /// All must outlive the timeline, which enters failures, phases and stalls in the outcome.
  Timeline(const faults::Until& until, faults::FaultInjector& injector, Allocation& allocation,
           Outcome& outcome, bool record_events);

  /// Whether the outcome keeps every incident and reconfiguration.
  bool record_events() const { return record_events_; }
  Time now() const { return now_; }
  /// The next event, or the end of the run.
  Time next_time() const;
  bool over() const { return now_ >= horizon_ || outcome_->stalled; }

  /// From now on, the failure of these nodes stops what the job is doing.
  void watch(const std::vector<int>& nodes, const std::vector<int>& more = {});
  /// Whether one has failed since training last resumed.
  bool struck() const { return struck_; }
  void resume(const std::vector<int>& nodes);
  /// The nodes that have failed or crashed since the last call.
  struct Losses {
    std::vector<int> failed;
    std::vector<int> crashed;
  };
  Losses take_losses() { return std::exchange(losses_, {}); }
  /// How many instants have changed anything, and the last of them.
  std::size_t incidents() const { return incidents_; }
  const faults::ClusterChanges& last_changes() const { return outcome_->incidents.back().changes; }

  /// Training has come to a boundary, with no event on the way.
  void train_to(Time boundary) { now_ = boundary; }
  /// Training goes on until the next event, when it has reached that version.
  void train_to_next(state::Version reached);
  /// Training has stopped at that version.
  void begin_reconfiguration(Cause cause, state::Version version);
  /// Part of a reconfiguration. Returns false if a watched node fails first, or the run ends.
  bool pass(Phase phase, Time duration);
  /// Lets happen what is due at this very moment. Returns false if a watched node fails.
  bool end_instant();
  void wait_for_next();
  /// Enters in the outcome how long nodes have been held until now.
  void count_held_nodes();
  /// The job will never go on.
  void stall(std::string reason);

 private:
  void spend(Phase phase, Time duration);
  bool happen();

  faults::FaultInjector* injector_;
  Allocation* allocation_;
  Outcome* outcome_;
  bool record_events_;
  bool timed_;
  Time horizon_;
  Time now_{};
  std::vector<char> watched_;  // by node
  int watched_count_ = 0;      // when the watch began
  Time counted_until_{};
  bool struck_ = false;
  std::int64_t instants_since_furthest_ = 0;
  std::size_t incidents_ = 0;
  Losses losses_;
  state::Version furthest_ = 0;
  std::int64_t failures_at_furthest_ = 0;
};

}  // namespace elsim::job
