#pragma once

#include <map>
#include <vector>

#include "sim/job/outcome.hpp"
#include "sim/job/trainer.hpp"

namespace elsim::job {

/// The ledger of a running job, and what the steps behind each of its versions cost.
class TimeAccounting {
 public:
  TimeAccounting(const Configuration& configuration, Time reference_step);

  state::StateStore& store() { return store_; }
  const Mark& live() const { return live_; }

  /// Enters a stretch of training that took `elapsed`.
  void enter(const TrainingPeriod& period, Time elapsed, const Configuration& configuration);
  /// All steps after that version are lost.
  void go_back_to(state::Version version) { live_ = {version, overheads_.at(version)}; }

  /// The time spent in the steps after that version which are kept.
  Time trained_since(state::Version version) const {
    return time_to(live_) - time_to({version, overheads_.at(version)});
  }
  /// All time spent in steps that are not kept.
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
