#pragma once

#include <vector>

#include "sim/base/number_runs.hpp"

namespace elsim::job {

/// A list of distinct nodes of the cluster that knows the place of each. Nodes that keep their order through
/// a change are moved as blocks, so adding or removing a few takes little time even in a huge job.
class NodeList {
 public:
  /// Starts empty.
  explicit NodeList(int cluster_nodes) : last_seen_(cluster_nodes, -1) {}

  const std::vector<int>& nodes() const { return nodes_; }
  bool has(int node) const { return last_seen_[node] >= 0; }
  /// Returns the node's index in the list, or -1 if it is not listed.
  int place_of(int node) const;

  /// How another list differs from this one.
  struct Change {
    /// For each place of the other list, the present place of its node. The added nodes are numbered on from
    /// the size of this list.
    NumberRuns sources;
    std::vector<int> added;    // in the order of the other list
    std::vector<int> removed;  // in ascending order
  };
  /// Returns the change with these `sources` and `added` nodes.
  Change change_from(NumberRuns sources, std::vector<int> added) const;
  Change change_to(const std::vector<int>& nodes) const;
  void apply(const Change& change);

 private:
  int size() const { return static_cast<int>(nodes_.size()); }

  std::vector<int> nodes_;
  std::vector<int> before_;  // Scratch space for `apply`.
  /// Where each node was when it was added or last looked up, or -1 if it is not listed.
  mutable std::vector<int> last_seen_;
  /// The places that lookups have searched since `last_seen_` was last all correct.
  mutable int searched_ = 0;
};

}  // namespace elsim::job
