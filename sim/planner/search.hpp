#pragma once

// The search for the fastest layouts of a workload on a given number of nodes.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/layout/placement.hpp"
#include "sim/layout/replication_plan.hpp"

namespace elsim::planner {

/// Simulates a layout under the current policy. Returns its step time, or nothing if it does not fit in
/// `room` bytes on each GPU.
using Trial = std::function<std::optional<Seconds>(const Layout&, Bytes room)>;

/// Settings that the search must not change. A pinned value applies to every stage, and the search chooses
/// the rest.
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

/// Shares intermediate results between searches that have the same workload and ParallelOptions. It never
/// changes a result.
struct SearchCache;
std::shared_ptr<SearchCache> new_search_cache(const Workload& workload, const ParallelOptions& options);

/// The layouts that a search may consider, and the effort that it may spend.
struct SearchSpace {
  int nodes = 1;  // The most nodes that a layout may use.
  /// The search keeps these options, except `zero`, `cp` and `chunks`. More than one chunk turns 1F1B into
  /// the interleaved schedule.
  ParallelOptions options;
  Pins pins;
  bool raises_zero = false;  // Whether the ZeRO stage may exceed its pin if nothing fits otherwise.
  bool uneven = true;        // Whether stages may differ in layers, width and recomputation.

  /// Returns the policy's ReplicationPlan for a placement, so that the ranking can account for its memory and
  /// its sends.
  std::function<ReplicationPlan(const Placement&)> replicate;
  bool checkpoints_via_host = false;  // Whether checkpoints are staged in host memory.

  int leaders = 1;  // Number of layouts to return.
  int trials = 4;   // The most layouts to simulate; those that do not fit are not counted.
  /// Forecasts are a poor guide where traffic fills the links, so a search can go on in two ways: with a
  /// second search that simulates more layouts, and with a descent that relies on simulations alone.
  enum class When : std::uint8_t { never, under_heavy_traffic, in_any_doubt };
  When searches_again = When::under_heavy_traffic;
  When descends = When::never;
  /// Budget of simulated passes. When the next simulation would exceed it, the search returns a shorter list,
  /// unless a remaining layout could still be the fastest.
  double passes = 1e5;
  std::shared_ptr<SearchCache> cache;  // If set, the cache is shared with other searches.
};

/// Returns the search space for a running job that changes its layout. It pins cp, chunks and, unless
/// `any_zero`, the ZeRO stage. A higher ZeRO stage is still allowed if nothing else fits.
SearchSpace space_within(int nodes, const ParallelOptions& options, bool any_zero);

/// A layout that fits in memory, with its simulated step time.
struct RankedLayout {
  Layout layout;
  Seconds step;
};

struct Ranking {
  std::vector<RankedLayout> leaders;  // The best layouts, fastest first.
  // If there are no leaders, `shortage` explains why, and `nearest` may hold the layout that is closest to
  // fitting.
  std::string shortage;
  std::optional<Layout> nearest;
};

/// Ranks layouts by a forecast of their step time and memory, and simulates the best ones with `trial`. A tp
/// group extends beyond an NVLink domain only if tp is pinned that way or nothing else fits. A policy that
/// keeps copies is put on just one of several available nodes only if nothing else fits. Layouts leave the
/// cluster's memory headroom free, unless none can.
Ranking rank_layouts(const Workload& workload, const SearchSpace& space, const Trial& trial);

/// Returns layouts that can be reached from `current` by moving little state, fastest first. They are
/// `current` itself, its pipeline with another number of replicas, and the best layouts that keep its tp, cp,
/// ep, chunks and ZeRO stage along with either its dp or its pp.
std::vector<RankedLayout> layouts_near(const Workload& workload, const SearchSpace& space,
                                       const Layout& current, const Trial& trial);

}  // namespace elsim::planner
