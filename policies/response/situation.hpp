#pragma once

#include "sim/policy/policy.hpp"

namespace elsim::policies {

/// The facts from which a response chooses a layout, and the means to weigh one against another.
class Situation {
 public:
  /// `may_stay` says that the job is training and need not move. The references must outlive the situation.
  Situation(const policy::JobView& job, const Layout& home, int nodes, const policy::NodeLimits& limits,
            bool may_stay)
      : job_(job), home_(home), nodes_(nodes), limits_(limits), may_stay_(may_stay) {}

  const policy::JobView& job() const { return job_; }
  const Workload& workload() const { return job_.workload(); }
  /// The layout that the job runs when it has all the nodes that it wants.
  const Layout& home() const { return home_; }
  /// How many nodes the next layout may use.
  int nodes() const { return nodes_; }
  /// Whether the layout is valid, and the nodes and their memory suffice.
  bool fits(const Layout& layout) const {
    return nodes_of(workload(), layout) <= nodes_ && job_.fits(layout);
  }
  /// Returns the present layout, with those nodes marked vacant that no spare can replace. It has no
  /// stand-ins.
  Layout damaged() const;

  /// Returns the fastest layout, or a slower one that gets more steps done before the next change because
  /// less state has to move.
  std::optional<Layout> most_promising() const;
  /// Whether moving to the layout gets more steps done before the next change than staying does, if a job
  /// that stays keeps that share of its speed.
  bool pays(const Layout& layout, double speed = 1) const;

 private:
  double steps_ahead(const Layout& layout) const;
  double steps_after(Seconds stop, const Layout& layout, Seconds step, std::int64_t steps_lost = 0) const;
  double changes_per_second() const;
  bool is_futile(const Layout& layout) const;

  const policy::JobView& job_;
  const Layout& home_;
  int nodes_;
  const policy::NodeLimits& limits_;
  bool may_stay_;
  mutable std::optional<Seconds> time_left_;
};

}  // namespace elsim::policies
