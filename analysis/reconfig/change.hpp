#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/reconfig/node_change.hpp"
#include "sim/job/outcome.hpp"
#include "sim/planner/job_spec.hpp"
#include "sim/planner/layout_evaluator.hpp"
#include "sim/transfer/link_loads.hpp"

namespace elsim::reconfig {

/// One way through a change.
struct Passage {
  std::vector<int> nodes;  // that take the new layout's places
  ShardMap held;
  TpSymmetry symmetry;  // of those, but not of the move
  transfer::Move move;
  job::TimeByPhase time;

  Seconds total() const;
  /// Saving, moving and loading: the part that depends on the layouts.
  Seconds moving() const;
};

/// A change under one policy.
struct Outlook {
  std::optional<Layout> from;
  std::optional<Layout> to;
  state::Source source = state::Source::scratch;
  bool resets_optimizer = false;
  std::optional<BlockRange> lost;  // why live memory is not enough
  bool weights_survive = false;
  std::optional<Passage> passage;
  std::optional<std::string> reason;  // why there is none

  bool recoverable() const { return source == state::Source::peer || source == state::Source::replica; }
};

inline bool of_rack(const transfer::Bottleneck& link) {
  return link.kind == transfer::LinkKind::uplink_in || link.kind == transfer::LinkKind::uplink_out;
}

/// What a passage could be at best, and what else could be done.
struct Appraisal {
  Bytes least_bytes;
  Seconds least_time;
  transfer::Bottleneck bottleneck;  // its owner is in the cluster's numbers
  Passage restart;                  // the same change by way of a checkpoint
  Seconds step_before;
  Seconds step_after;
  std::optional<double> payback_steps;  // if the new layout is faster
};

/// Works out changes under one policy as a run would, but that it looks for the best assignment of nodes even
/// where the layout stays.
class Changer {
 public:
  /// Both must outlive it.
  Changer(const planner::JobSpec& spec, const policy::Policy& policy)
      : spec_(&spec), policy_(&policy), evaluator_(spec, policy) {}

  /// The cluster, with the nodes pinned that a job on that many would start on.
  Cluster cluster_for(int nodes);
  const policy::Policy& policy() const { return *policy_; }
  /// The layout that the job has on so many nodes: the stated one at full size, else the fastest.
  const planner::Ranking& layout_on(int nodes);
  /// From the layout on `change.nodes` nodes. Without a `target`, the planner chooses.
  Outlook outlook(const NodeChange& change, const std::optional<Layout>& target = std::nullopt);
  Appraisal appraise(const NodeChange& change, const Layout& from, const Layout& to, const Passage& passage);
  Seconds step(const Layout& layout) { return evaluator_.step(layout); }

 private:
  const planner::Ranking& fastest_on(int nodes);
  /// `symmetry` comes as the one to keep if the old layout has it too, and leaves as that of the answer.
  state::Recovery what_survives(const NodeChange& change, const Layout& from, TpSymmetry& symmetry) const;
  Passage passage(const NodeChange& change, const Layout& from, const Layout& to, ShardMap held,
                  TpSymmetry symmetry, bool in_memory) const;
  Seconds save_time(const Layout& layout) const;

  const planner::JobSpec* spec_;
  const policy::Policy* policy_;
  planner::LayoutEvaluator evaluator_;
  planner::Ranking stated_;
  std::map<int, planner::Ranking> fastest_;
};

}  // namespace elsim::reconfig
