#pragma once

#include <set>

#include "sim/faults/fault_injector.hpp"
#include "sim/job/node_list.hpp"
#include "sim/policy/events.hpp"
#include "sim/recovery/plan_cache.hpp"

namespace elsim::job {

/// Tracks which of the cluster's nodes the job has, and picks the nodes for its next layout.
class Allocation {
 public:
  /// Puts the job on its first nodes, whether they are up or not. `plans` and `injector` must outlive it.
  Allocation(recovery::PlanCache& plans, const faults::FaultInjector& injector, Layout layout);

  const Layout& layout() const { return layout_; }
  const std::vector<int>& nodes() const { return list_.nodes(); }
  const std::set<int>& free_nodes() const { return free_; }
  bool has(int node) const { return list_.has(node); }
  /// Returns the node's number in the job's placement, or -1 if the job does not have it.
  int place_of(int node) const { return list_.place_of(node); }
  /// The slow nodes of the job, by their numbers in its placement.
  SlowNodes slow_places() const;

  /// How many nodes the job is meant to use: the cluster's size without spares, or that of the last resize.
  int wanted() const { return wanted_; }
  void resize(int wanted) { wanted_ = wanted; }
  /// How many nodes are up and within the limits.
  int available(const policy::NodeLimits& limits) const;
  /// Whether a rank stands outside the rack that it started in, and a node of that rack is free to take over.
  bool can_return_to_racks(const policy::NodeLimits& limits) const;

  /// The nodes that are offered to a layout.
  struct Draft {
    recovery::Offer offer;
    /// The cluster's node for each number of the offer that does not stand for the job's own node in that
    /// place.
    std::map<int, int> newcomers;
  };
  /// Offers the job's own nodes, less the highest-numbered ones beyond the limit, and then free nodes. Where
  /// racks matter, a free node comes from the rack that its rank started in; otherwise it is the lowest.
  Draft draft(const Layout& layout, const policy::NodeLimits& limits) const;
  /// Translates numbers of the offer into the cluster's.
  std::vector<int> nodes_at(const Draft& draft, std::vector<int> numbers) const;
  /// Returns the change that gives the job those of the offered nodes, in that order. Without any numbers,
  /// each newcomer takes the place whose number it has.
  NodeList::Change change_to(const Draft& draft, const NumberRuns& numbers) const;
  NodeList::Change change_to(const std::vector<int>& nodes) const { return list_.change_to(nodes); }
  NodeList::Change no_change() const { return change_to({}, {}); }
  void move_to(const Layout& layout, const NodeList::Change& change);

 private:
  bool is_usable(int node, const policy::NodeLimits& limits) const;
  /// Returns the lowest `count` free nodes that are usable, apart from those that are `taken`.
  std::vector<int> lowest_free(std::ptrdiff_t count, const policy::NodeLimits& limits,
                               const std::set<int>& taken) const;
  int usable_nodes(const policy::NodeLimits& limits) const;
  std::vector<int> unusable_places(const policy::NodeLimits& limits) const;
  std::vector<int> places_beyond_limit(const policy::NodeLimits& limits, int usable) const;
  std::map<int, int> replacements_in_rack(const policy::NodeLimits& limits) const;
  std::vector<int> fixed_places(const Layout& layout, const Draft& draft) const;

  recovery::PlanCache* plans_;
  const faults::FaultInjector* injector_;
  Layout layout_;
  std::vector<int> first_nodes_;  // the nodes of the first layout
  NodeList list_;
  std::set<int> free_;  // the nodes that the job does not have
  int wanted_;
};

}  // namespace elsim::job
