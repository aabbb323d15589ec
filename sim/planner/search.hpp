#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/layout/placement.hpp"
#include "sim/layout/replication_plan.hpp"

namespace elsim::planner {

/// A layout's simulated step time under the policy at hand, or nothing if it does not fit with that much
/// memory on each GPU.
using Trial = std::function<std::optional<Seconds>(const Layout&, Bytes room)>;

/// What is given here holds for every stage, and the search chooses the rest.
struct Pins {
  std::optional<int> tp;
  std::optional<int> pp;
  std::optional<int> dp;
  std::optional<int> cp;
  std::optional<int> ep;
  std::optional<int> zero;
  std::optional<int> micro_batch;
  std::optional<int> chunks;
  std::optional<Recompute> recompute;

  friend bool operator==(const Pins&, const Pins&) = default;
};

/// Spares searches of one workload, with the same conventions, from working out the same twice. It changes no
/// answer.
struct SearchCache;
std::shared_ptr<SearchCache> new_search_cache(const Workload& workload, const ParallelOptions& options);

struct SearchSpace {
  int nodes = 1;  // at most
  /// Kept, but for `zero`, `cp` and `chunks`. Chunks turn 1F1B into the interleaved schedule.
  ParallelOptions options;
  Pins pins;
  bool raises_zero = false;  // beyond its pin, if nothing fits otherwise
  bool uneven = true;        // stages may differ in layers, width and recomputation

  /// The policy's redundancy, so that the ranking can allow for its memory and its sends.
  std::function<ReplicationPlan(const Placement&)> replicate;
  bool stages_checkpoints = false;  // they pass through host memory

  int leaders = 1;  // how many to return
  int trials = 4;   // the most layouts to simulate
  /// The list ends early where it would take more simulated passes than this, and nothing left might come
  /// first.
  double passes = 1e5;
  std::shared_ptr<SearchCache> memory;  // if there is one
};

/// For a job that reshapes itself: cp, chunks and, unless `any_zero`, the ZeRO stage stay as they are.
SearchSpace space_within(int nodes, const ParallelOptions& options, bool any_zero);

/// A layout that a trial has confirmed.
struct RankedLayout {
  Layout layout;
  Seconds step;
};

struct Ranking {
  std::vector<RankedLayout> leaders;  // fastest first
  // If there are none: what is short, and the layout that comes nearest to fitting.
  std::string shortage;
  std::optional<Layout> nearest;
};

/// Ranks layouts by a forecast of their step and memory, and puts the best to the trial. tp reaches beyond
/// the intra-node links only if it is pinned so, or nothing else fits. Nor does a policy with copies get one
/// node of several otherwise. Layouts leave the cluster's headroom free, unless none can.
Ranking rank_layouts(const Workload& workload, const SearchSpace& space, const Trial& trial);
std::optional<Layout> fastest_layout(const Workload& workload, const SearchSpace& space, const Trial& trial);

/// Layouts in the space that little has to move for, fastest first: `current` itself, its stages with another
/// number of replicas, and the best that keep its ZeRO stage and tp along with its dp or its pp.
std::vector<RankedLayout> layouts_near(const Workload& workload, const SearchSpace& space,
                                       const Layout& current, const Trial& trial);

}  // namespace elsim::planner
