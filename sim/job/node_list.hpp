#pragma once

#include <map>
#include <vector>

namespace elsim::job {

/// A list of distinct nodes of the cluster that knows the place of each. Replacing some nodes takes time in
/// proportion to their number.
class NodeList {
 public:
  /// Starts empty.
  explicit NodeList(int cluster_nodes) : places_(cluster_nodes, -1) {}

  const std::vector<int>& nodes() const { return nodes_; }
  /// Returns the node's index in the list, or -1 if it is not listed.
  int place_of(int node) const { return places_[node]; }

  /// How another list differs from this one.
  struct Change {
    int size = 0;
    /// The other list. It is empty if the added nodes only replace the removed ones, in the places
    /// `replaced`.
    std::vector<int> nodes;
    std::vector<int> replaced;
    std::vector<int> added;    // in the order of the other list
    std::vector<int> removed;  // in ascending order
  };
  Change change_to(std::vector<int> nodes) const;
  /// Returns the change that puts these nodes, none of which may be listed, in these places.
  Change replacing(const std::map<int, int>& places) const;
  void apply(const Change& change);

 private:
  std::vector<int> nodes_;
  std::vector<int> places_;
};

}  // namespace elsim::job
