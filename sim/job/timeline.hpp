#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "sim/job/allocation.hpp"
#include "sim/job/corruptions.hpp"
#include "sim/job/outcome.hpp"

namespace elsim::job {

/// A run's clock. Advancing it applies the faults and timers that fall due, and queues them as events for the
/// policy. It enters failures, the phases of a stop and stalls in the outcome.
class Timeline {
 public:
  /// The arguments must outlive the timeline.
  Timeline(const planner::JobSpec& spec, const policy::RecoverySpec& recovery,
           faults::FaultInjector& injector, Allocation& allocation, Outcome& outcome, Detail detail);

  /// Whether the outcome keeps at least that much.
  bool records(Detail detail) const { return detail_ >= detail; }
  Time now() const { return now_; }
  /// The time of the next fault or timer, or the end of the run.
  Time next_time() const;
  bool over() const { return now_ >= horizon_ || outcome_->stalled; }

  /// From now on, a fault interrupts what the job is doing if it hits a node that the job has after the
  /// change, or one of `more`. Training must resume before the next event once the job has made that change.
  void watch(const NodeList::Change& change, const std::vector<int>& more = {});
  /// The job has given up its nodes, so no fault interrupts it.
  void watch_nothing() { watch(allocation_->change_to({})); }
  /// Training resumes on the job's nodes.
  void resume();
  /// Whether a fault has hit the job since training last resumed.
  bool interrupted() const { return first_fault_.has_value(); }
  /// The class of the first such fault.
  std::optional<faults::FaultClass> first_fault() const { return first_fault_; }
  /// The time of the latest fault that hit the job, and the time by which the job notices it.
  Time last_fault_at() const { return last_fault_at_; }
  Time detected_at() const { return detected_at_; }
  /// Whether the link of a watched node is down, so that training stands still.
  bool is_flapping() const;
  Corruptions& corruptions() { return corruptions_; }
  /// Returns the last clean version before each corruption that the job has not rolled back yet.
  std::vector<state::Version> clean_versions() const;
  /// The length of the maintenance that is due, if one is. The job resets it when the maintenance begins.
  std::optional<Time>& maintenance() { return maintenance_; }
  struct Losses {
    std::vector<int> failed;
    std::vector<int> crashed;
    std::optional<state::Version> last_clean;  // all later versions have turned out to be wrong
  };
  /// Returns the nodes that have lost state since the last call.
  Losses take_losses() { return std::exchange(losses_, {}); }

  void post(policy::Event event) { events_.push_back(std::move(event)); }
  bool has_events() const { return !events_.empty(); }
  policy::Events take_events() { return std::exchange(events_, {}); }
  /// Posts the event after that delay.
  void post_after(Time delay, policy::Event event) {
    timers_.emplace(now_ + std::max(delay, Time{1}), std::move(event));
  }

  /// Advances to a step boundary that comes before the next event.
  void train_to(Time boundary) { advance_to(boundary); }
  /// Advances to the next event, by when training has reached that version.
  void train_to_next(state::Version reached);
  /// Opens the record of a stop at that version.
  void begin_reconfiguration(policy::Cause cause, state::Version version);
  /// Spends time in one phase of a stop. Returns false if a watched node fails or the run ends first.
  bool pass(Phase phase, Time duration);
  /// Applies all that is due at this very moment. Returns false if a watched node fails.
  bool end_instant();
  /// Waits for the next event.
  void wait_for_next();
  /// Adds to the outcome the time that nodes have been held since the last call.
  void count_held_nodes();
  /// Ends a run whose job can never resume.
  void stall(std::string reason);

 private:
  bool is_watched(int node) const;
  void advance_to(Time moment);
  void spend(Phase phase, Time duration);
  bool apply_due();
  bool note_losses(const faults::ClusterChanges& changes);
  void give_up_if_stuck();

  void note_hit(faults::FaultClass fault, std::vector<int> nodes);

  const Cluster* cluster_;
  const policy::RecoverySpec* recovery_;
  faults::FaultInjector* injector_;
  Allocation* allocation_;
  Outcome* outcome_;
  Detail detail_;
  bool timed_;
  Time horizon_;
  Time now_{};
  std::multimap<Time, policy::Event> timers_;
  policy::Events events_;
  // These two say how the watched nodes differ from the job's. Both are in ascending order.
  std::vector<int> unwatched_;
  std::vector<int> also_watched_;
  std::set<int> lost_;     // the nodes that have failed since the watch began, and so are no longer watched
  int watched_count_ = 0;  // when the watch began
  Time counted_until_{};
  std::optional<faults::FaultClass> first_fault_;
  Time last_fault_at_{};
  Time detected_at_{};
  Corruptions corruptions_;
  std::optional<Time> maintenance_;
  Losses losses_;
  // These tell a run without a time limit that it is getting nowhere.
  std::int64_t incidents_ = 0;
  state::Version furthest_ = 0;
  std::int64_t instants_since_furthest_ = 0;
  std::int64_t maintenances_since_furthest_ = 0;
  std::int64_t failures_at_furthest_ = 0;
};

}  // namespace elsim::job
