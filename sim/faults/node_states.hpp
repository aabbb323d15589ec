#pragma once

#include <map>
#include <set>
#include <vector>

#include "sim/base/time.hpp"
#include "sim/cluster/cluster.hpp"
#include "sim/faults/cluster_changes.hpp"

namespace elsim::faults {

/// Tracks whether each node is up, warned or slow under faults that may overlap, and records the changes that
/// these faults actually cause.
class NodeStates {
 public:
  explicit NodeStates(int nodes) : nodes_(nodes) {}

  bool is_up(int node) const { return nodes_[node].up; }
  bool is_warned(int node) const { return nodes_[node].up && nodes_[node].notices > 0; }
  int losses(int node) const { return nodes_[node].losses; }
  int nodes_up() const { return static_cast<int>(nodes_.size() - down_.size()); }
  const std::set<int>& down() const { return down_; }
  int nodes_warned() const { return warned_; }
  /// Returns the number of nodes that are up or will be repaired.
  int nodes_left() const { return static_cast<int>(nodes_.size()) - gone_; }
  const std::map<int, NodeSpeed>& slow_nodes() const { return slow_; }

  /// The nodes whose link is down for a moment, once for each flap.
  const std::multiset<int>& flapping() const { return flapping_; }

  /// Marks a node as down at the start of the run, without counting a failure.
  void start_down(int node, Time until);
  /// Takes the node down until `until`. Overlapping outages merge into one, which ends at the latest of their
  /// ends.
  void fail(int node, Time until);
  /// Brings the node up if its outage ends now.
  void repair(int node, Time now);
  /// Brings the node up even if its outage has not ended, and withdraws its preemption notices.
  void join(int node);
  void crash(int node);
  void hang(int node);
  /// Takes the node's link down. A flap that `times_out` fails the node, and any other needs an `end_flap`.
  void begin_flap(int node, bool times_out, Time until);
  void end_flap(int node) { flapping_.extract(node); }
  /// Makes the node compute wrong results. Returns false if it is down or does so already.
  bool corrupt(int node);
  /// Ends the node's corruption, and takes it down for repair.
  void notice_corruption(int node, Time until);

  /// Gives the node a preemption notice, and returns a ticket that identifies the notice to `preempt`.
  int warn(int node);
  /// Fails the node, unless the notice with this ticket has been withdrawn.
  void preempt(int node, int ticket, Time until);

  /// Starts a period of reduced speed. Where such periods overlap, the lowest speed applies.
  void begin_slowdown(int node, NodeSpeed speed);
  void end_slowdown(int node, NodeSpeed speed);

  /// Returns the changes since the previous call, and clears them.
  ClusterChanges take_changes();

 private:
  struct State {
    Time down_until{};
    int losses = 0;
    int notices = 0;
    int withdrawals = 0;
    bool up = true;
    bool corrupt = false;
  };
  struct Slowdowns {
    std::multiset<double> compute{1};
    std::multiset<double> links{1};
  };

  void set_up(int node, bool up);
  void set_down_until(int node, Time until);
  void set_notices(int node, int notices);
  void update_speed(int node);

  std::vector<State> nodes_;
  std::set<int> down_;
  int warned_ = 0;
  int gone_ = 0;
  std::map<int, Slowdowns> slowdowns_;
  std::map<int, NodeSpeed> slow_;
  std::multiset<int> flapping_;
  ClusterChanges changes_;
};

}  // namespace elsim::faults
