#pragma once

#include <map>
#include <set>
#include <vector>

#include "sim/cluster/cluster.hpp"
#include "sim/faults/cluster_changes.hpp"
#include "sim/step/time.hpp"

namespace elsim::faults {

/// How the nodes stand under faults that may overlap. It keeps a list of what really changed.
class NodeStates {
 public:
  explicit NodeStates(int nodes) : nodes_(nodes), up_(nodes) {}

  bool is_up(int node) const { return nodes_[node].up; }
  bool is_warned(int node) const { return nodes_[node].up && nodes_[node].notices > 0; }
  int losses(int node) const { return nodes_[node].losses; }
  int nodes_up() const { return up_; }
  int nodes_warned() const { return warned_; }
  /// Those that are up, or have a repair coming.
  int nodes_left() const { return static_cast<int>(nodes_.size()) - gone_; }
  const std::map<int, NodeSpeed>& slow_nodes() const { return slow_; }

  /// Down, with no failure counted.
  void start_down(int node, Time until);
  /// Outages that overlap are one, which ends with the last.
  void fail(int node, Time until);
  /// Brings the node up if its outage ends now.
  void repair(int node, Time now);
  /// Brings it up in any case, and withdraws its notices.
  void join(int node);
  void crash(int node);

  /// Returns a ticket for `preempt`.
  int warn(int node);
  /// Fails the node, unless that notice has been withdrawn.
  void preempt(int node, int ticket, Time until);

  /// Of spells that overlap, the slowest counts.
  void begin_spell(int node, NodeSpeed pace);
  void end_spell(int node, NodeSpeed pace);

  ClusterChanges take_changes();

 private:
  struct State {
    Time down_until{};
    int losses = 0;
    int notices = 0;
    int withdrawals = 0;
    bool up = true;
  };
  struct Spells {
    std::multiset<double> compute{1};
    std::multiset<double> links{1};
  };

  void set_up(int node, bool up);
  void set_down_until(int node, Time until);
  void set_notices(int node, int notices);
  void update_pace(int node);

  std::vector<State> nodes_;
  int up_;
  int warned_ = 0;
  int gone_ = 0;
  std::map<int, Spells> spells_;
  std::map<int, NodeSpeed> slow_;
  ClusterChanges changes_;
};

}  // namespace elsim::faults
