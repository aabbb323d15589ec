#pragma once

#include <string>
#include <vector>

#include "sim/cluster/cluster.hpp"
#include "sim/cluster/fabric.hpp"

namespace elsim::reconfig {

/// The nodes that leave, fail in or join a job of `nodes` nodes. The job numbers its nodes from 0 in rank
/// order.
struct NodeChange {
  int nodes = 1;
  std::vector<int> leaving;  // nodes that leave in a planned way, and so can still send their state
  std::vector<int> lost;
  int added = 0;             // number of joining nodes, which are numbered after the others
  std::vector<int> numbers;  // the cluster's number for each node, which is the one that users see
  std::vector<Place> gpus;   // the GPU of each new rank, in the job's node numbers, if the user chose them

  /// Returns the nodes that the job has after the change.
  std::vector<int> remaining() const;
  /// Converts the job's node number to the cluster's. Storage keeps its number, -1.
  int number(int node) const { return node < 0 ? node : numbers[node]; }
  std::vector<int> numbers_of(std::vector<int> some) const;
};

/// Builds a change to the nodes that the job starts on. `leaving` and `lost` use the cluster's node numbers.
/// Where racks matter, a replacement comes from the same rack if possible, as in a run.
NodeChange change_in(const Cluster& cluster, const std::vector<int>& leaving, const std::vector<int>& lost,
                     int added);
/// Builds a change of size, in which the last nodes leave or new nodes join.
NodeChange resize(const Cluster& cluster, int from, int to);

/// Describes a change: "node 3 is lost; 1 node joins".
std::string describe(const NodeChange& change);

}  // namespace elsim::reconfig
