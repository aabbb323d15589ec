#pragma once

#include "sim/faults/fault_injector.hpp"
#include "sim/job/plan_cache.hpp"

namespace elsim::job {

/// Which of the cluster's nodes the job has, wants and could take.
class Allocation {
 public:
  /// The job is on its first nodes, up or not. The strategy and the history must outlive the roster.
  Allocation(PlanCache& plans, const faults::FaultInjector& injector, Layout layout);

  const Layout& layout() const { return layout_; }
  const std::vector<int>& nodes() const { return nodes_; }
  /// The node's number in the job's placement, or -1.
  int place_of(int node) const { return places_[node]; }
  std::size_t cluster_size() const { return places_.size(); }
  SlowNodes slow_places() const;
  /// As `PlanCache::configuration` takes them.
  std::vector<int> racks() const { return racks_of(nodes_); }

  int wanted() const { return wanted_; }
  int spares() const;
  bool has_too_many() const { return std::ssize(nodes_) > wanted_; }
  void resize(int wanted);
  /// Whether a resize has come since the last call.
  bool take_resize() { return std::exchange(resized_, false); }
  bool resized() const { return resized_; }

  /// Whether nodes under notice count as gone.
  void shun_warned(bool shun) { shuns_warned_ = shun; }
  bool has_warned() const;
  /// How many of so many nodes it may use.
  int within_limit(int nodes) const { return std::min(nodes, ceiling_); }
  int available() const;
  /// The layout, with the nodes marked vacant that it would lack if it had that many.
  Layout damaged(int available) const;

  /// Whether a node stands in another rack than its place began in, and one there is free to relieve it.
  bool can_go_home() const;

  /// The nodes for a layout: the job's own, less the highest beyond what it wants, then spares: from the
  /// rack that a place began in where racks matter, and else the lowest.
  struct Draft {
    Offer offer;
    std::vector<int> nodes;  // of the cluster, by their numbers in the offer
  };
  Draft draft(const Layout& layout) const;
  void move_to(const Layout& layout, std::vector<int> nodes);
  /// The job goes on as it is, even after a resize.
  void stay();

 private:
  void lower_ceiling();
  int usable_nodes() const;
  bool usable(int node) const {
    return injector_->is_up(node) && !(shuns_warned_ && injector_->is_warned(node));
  }
  std::vector<int> racks_of(const std::vector<int>& nodes) const;
  std::vector<int> staying() const;
  std::map<int, int> reliefs() const;
  std::vector<int> fixed_places(const Layout& layout, const Draft& draft) const;

  PlanCache* plans_;
  const faults::FaultInjector* injector_;
  Layout layout_;
  std::vector<int> first_nodes_;  // of the layout that it began in
  std::vector<int> nodes_;
  std::vector<int> places_;  // by node of the cluster
  int wanted_;
  int ceiling_;  // below `wanted_` where the job does not grow back
  bool resized_ = false;
  bool shuns_warned_ = false;
};

}  // namespace elsim::job
