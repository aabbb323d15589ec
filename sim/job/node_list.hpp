#pragma once

#include <vector>

namespace elsim::job {

/// A list of distinct nodes of the cluster that knows the place of each. Replacing it with a similar list
/// costs little more than comparing the two.
class NodeList {
 public:
  /// Starts empty.
  explicit NodeList(int cluster_nodes) : places_(cluster_nodes, -1) {}

  const std::vector<int>& nodes() const { return nodes_; }
  /// Returns the node's index in the list, or -1 if it is not listed.
  int place_of(int node) const { return places_[node]; }

  struct Changes {
    std::vector<int> added;  // in the order of the new list
    std::vector<int> removed;
  };
  Changes assign(const std::vector<int>& nodes);

 private:
  std::vector<int> nodes_;
  std::vector<int> places_;
};

}  // namespace elsim::job
