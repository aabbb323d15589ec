#pragma once

#include <string>
#include <vector>

#include "sim/cluster/cluster.hpp"

namespace elsim::reconfig {

/// What happens to a job's `nodes` nodes, which it counts from 0 in rank order.
struct NodeChange {
  int nodes = 1;
  std::vector<int> leaving;  // in good order, so they still send
  std::vector<int> lost;
  int added = 0;             // counted after the others
  std::vector<int> numbers;  // that the cluster, and so the user, has for each of all those

  /// The nodes that there are afterwards.
  std::vector<int> remaining() const;
  /// Storage, which is -1, stays so.
  int number(int node) const { return node < 0 ? node : numbers[node]; }
  std::vector<int> numbers_of(std::vector<int> some) const;
};

/// Of the nodes that the job starts on, given in the cluster's numbers. As in a run, where racks matter a
/// node that goes is relieved from its own rack.
NodeChange change_in(const Cluster& cluster, const std::vector<int>& leaving, const std::vector<int>& lost,
                     int added);
/// The last nodes leave, or more join.
NodeChange resize(const Cluster& cluster, int from, int to);

/// "node 3 is lost; 1 node joins"
std::string describe(const NodeChange& change);

}  // namespace elsim::reconfig
