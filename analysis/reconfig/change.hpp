#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/reconfig/judge.hpp"
#include "analysis/reconfig/node_change.hpp"
#include "sim/job/job_spec.hpp"
#include "sim/job/outcome.hpp"
#include "sim/reconfig/link_loads.hpp"

namespace elsim {

/// One way through a change.
struct Passage {
  std::vector<int> nodes;  // that take the new layout's places
  Holdings held;
  Mirror mirror;  // of those, but not of the move
  Move move;
  TimeByPhase time;

  Seconds total() const;
  /// Saving, moving and loading: the part that depends on the layouts.
  Seconds moving() const;
};

/// A change under one policy.
struct Outlook {
  std::optional<Layout> from;
  std::optional<Layout> to;
  Source source = Source::scratch;
  bool resets_optimizer = false;
  std::optional<BlockRange> lost;  // why live memory is not enough
  bool weights_survive = false;
  std::optional<Passage> passage;
  std::optional<std::string> reason;  // why there is none

  bool recoverable() const { return source == Source::peer || source == Source::replica; }
};

inline bool of_rack(const Bottleneck& link) {
  return link.kind == LinkKind::uplink_in || link.kind == LinkKind::uplink_out;
}

/// What a passage could be at best, and what else could be done.
struct Appraisal {
  Bytes least_bytes;
  Seconds least_time;
  Bottleneck bottleneck;  // its owner is in the cluster's numbers
  Passage restart;        // the same change by way of a checkpoint
  Seconds step_before;
  Seconds step_after;
  std::optional<double> payback_steps;  // if the new layout is faster
};

/// Works out changes under one policy as a run would, but that it looks for the best assignment of nodes even
/// where the layout stays.
class Changer {
 public:
  /// Both must outlive it.
  Changer(const JobSpec& spec, const Policy& policy) : spec_(&spec), policy_(&policy), judge_(spec, policy) {}

  /// The cluster, with the nodes pinned that a job on that many would start on.
  Cluster cluster_for(int nodes);
  const Policy& policy() const { return *policy_; }
  /// The layout that the job has on so many nodes: the stated one at full size, else the fastest.
  const Ranking& layout_on(int nodes);
  /// From the layout on `change.nodes` nodes. Without a `target`, the planner chooses.
  Outlook outlook(const NodeChange& change, const std::optional<Layout>& target = std::nullopt);
  Appraisal appraise(const NodeChange& change, const Layout& from, const Layout& to, const Passage& passage);
  Seconds step(const Layout& layout) { return judge_.step(layout); }

 private:
  const Ranking& fastest_on(int nodes);
  /// `mirror` comes as the one to keep if the old layout has it too, and leaves as that of the answer.
  Recovery what_survives(const NodeChange& change, const Layout& from, Mirror& mirror) const;
  Passage passage(const NodeChange& change, const Layout& from, const Layout& to, Holdings held,
                  Mirror mirror, bool in_memory) const;
  Seconds save_time(const Layout& layout) const;

  const JobSpec* spec_;
  const Policy* policy_;
  Judge judge_;
  Ranking stated_;
  std::map<int, Ranking> fastest_;
};

}  // namespace elsim
