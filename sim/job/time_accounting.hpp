#pragma once

#include <map>

#include "sim/job/outcome.hpp"
#include "sim/job/training_period.hpp"
#include "sim/recovery/configuration.hpp"

namespace elsim::job {

/// Holds the state store of a running job, and the cost of the steps behind each version in it.
class TimeAccounting {
 public:
  TimeAccounting(const recovery::Configuration& configuration, Time reference_step);

  state::StateStore& store() { return store_; }
  const Mark& live() const { return live_; }

  /// Enters a period of training that took `elapsed`. Its commits must have been entered.
  void enter(const TrainingPeriod& period, Time elapsed);
  /// Enters the snapshots and checkpoints that have committed up to the version `reached`. Of older
  /// checkpoints, the store keeps only those that a rollback to one of the `clean` versions would use.
  void enter(const ChannelCommits& commits, state::Version reached,
             const recovery::Configuration& configuration, const std::vector<state::Version>& clean);
  /// Counts all steps after that version as lost.
  void go_back_to(state::Version version) { live_ = {version, overheads_.at(version)}; }

  /// Returns the time spent in the steps from that version to the live one.
  Time trained_since(state::Version version) const {
    return time_to(live_) - time_to({version, overheads_.at(version)});
  }
  /// Returns all time spent in steps that were thrown away.
  Time lost_work() const;
  /// Adds the time in steps, kept or not, and in blocking checkpoints.
  void add_to(TimeByPhase& time) const;

 private:
  Time time_to(const Mark& mark) const;
  Time reference_step_;
  state::StateStore store_;
  Mark live_;
  std::map<state::Version, Overhead> overheads_;
  Time in_steps_{};
  Time blocked_{};
};

}  // namespace elsim::job
