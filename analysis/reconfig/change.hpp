#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/reconfig/node_change.hpp"
#include "sim/recovery/plan_cache.hpp"
#include "sim/transfer/link_loads.hpp"

namespace elsim::reconfig {

/// The recovery plan for a change, in the form in which it is printed.
struct PricedChange {
  std::vector<int> nodes;  // the node in each place of the new layout
  TimeByPhase time;        // the plan's phases, and the detection of a failure
  transfer::Move move;     // with separate transfers for each GPU, or without an itemization only its bytes
  std::shared_ptr<const recovery::Itemization>
      itemization;                   // null if nothing changes, or if it was not asked for
  std::optional<policy::Rung> rung;  // the first of the ladder, which is taken to work

  std::vector<std::pair<Phase, Time>> spans;  // the phases in the order in which they pass
  InFlight refill;
  const recovery::Configuration* to = nullptr;

  Seconds total() const { return to_seconds(time.total()); }
  /// The time to save, move and load the state, which is the part that depends on the layouts.
  Seconds moving() const {
    return to_seconds(time[Phase::checkpoint] + time[Phase::transfer] + time[Phase::load]);
  }
};

/// What a change comes to under one policy.
struct ChangeResult {
  std::optional<Layout> from;
  std::optional<Layout> to;
  state::RestorePoint restore;
  std::optional<PricedChange> priced;
  std::optional<std::string> reason;  // why the change cannot be made
};

inline bool of_rack(const transfer::Bottleneck& link) {
  return link.kind == transfer::LinkKind::uplink_in || link.kind == transfer::LinkKind::uplink_out;
}

/// The figures that a change is compared with: its lower bounds, and a restart from a checkpoint.
struct ChangeAnalysis {
  Bytes least_bytes;
  Seconds least_time;
  transfer::Bottleneck bottleneck;  // its owner has the cluster's number
  PricedChange restart;             // the same change by way of a checkpoint
  Seconds step_before;
  Seconds step_after;
  std::optional<double> payback_steps;  // set if the new layout is faster
  Seconds unprotected;                  // the training after the change until all copies are in place again
};

/// Turns a change of nodes into a request for `plan_recovery`. Unlike a run, it asks for the best assignment
/// of nodes even if the layout stays.
class ChangePlanner {
 public:
  /// Both arguments must outlive the planner.
  ChangePlanner(planner::StepCache& steps, const policy::PolicySpec& policy) : plans_(steps, policy) {}

  /// Returns the cluster, with those nodes pinned that a job on that many nodes would start on.
  Cluster cluster_for(int nodes);
  const policy::PolicySpec& policy() const { return plans_.policy(); }
  /// Returns the layout that the job has on that many nodes: the stated one at full size, or else the
  /// fastest.
  planner::Ranking layout_on(int nodes);
  Seconds step(const Layout& layout);
  bool fits(const Layout& layout) { return !plans_.layouts().shortage(layout); }
  /// Plans the change from the layout on `change.nodes` nodes. Without a `target`, it chooses the new layout.
  ChangeResult plan(const NodeChange& change, const std::optional<Layout>& target = std::nullopt,
                    recovery::Itemize itemize = recovery::Itemize::yes);
  ChangeAnalysis analyse(const NodeChange& change, const Layout& from, const Layout& to,
                         const PricedChange& priced);

 private:
  recovery::RecoveryRequest request_for(const NodeChange& change, const Layout& from, const Layout& to);
  PricedChange price(const recovery::RecoveryRequest& request,
                     recovery::Itemize itemize = recovery::Itemize::yes);

  recovery::PlanCache plans_;
};

}  // namespace elsim::reconfig
