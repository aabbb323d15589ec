#pragma once

// The hardware that a job runs on: nodes, links, racks and storage.

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "sim/base/lists.hpp"
#include "sim/base/units.hpp"
#include "sim/model/gpu.hpp"

namespace elsim::inline cluster {

/// One kind of link. `efficiency` is the fraction of the nominal bandwidth that transfers reach.
struct Interconnect {
  Bandwidth bandwidth;  // Nominal bandwidth in each direction.
  Seconds latency;
  double efficiency = 1;

  std::map<Bytes, Bandwidth> by_size;  // The measured rate of a lone message of each size, if there is one.

  Bandwidth rate() const { return bandwidth * efficiency; }
  /// Returns the time that a lone message takes beyond that of its bytes at the full rate.
  Seconds latency_of(Bytes message) const;
};

/// How nodes are grouped into racks. `nodes` is the number of nodes in one rack.
struct Racks {
  int nodes = 1;
  double oversubscription = 1;
  bool nvlink = false;  // Whether the intra-node links span the whole rack.
  /// If true, traffic is routed as if the job's nodes always filled the racks as they did at its start.
  bool repack = true;

  /// Whether traffic within a rack takes other links than traffic between racks.
  bool have_links() const { return nvlink || oversubscription > 1; }
  /// Whether a job's traffic depends on which nodes it has.
  bool placement_matters() const { return !repack && have_links(); }
};

/// The CPU side of a node.
struct Host {
  Bytes memory;
  Bandwidth memory_bandwidth;
  Bandwidth pcie;  // Bandwidth per GPU, in each direction.
};

/// The bandwidth of the checkpoint storage, which all nodes share.
struct Storage {
  Bandwidth write;
  Bandwidth read;
  Bandwidth per_node;  // The most that one node gets in each direction; 0 means that only its NICs limit it.
};

/// The local disks of one node.
struct Disk {
  Bytes size;
  Bandwidth write;
  Bandwidth read;
};

/// A node's speed as a fraction of its nominal speed.
struct NodeSpeed {
  double compute = 1;
  double links = 1;  // Applies to the node's NICs.

  friend auto operator<=>(const NodeSpeed&, const NodeSpeed&) = default;
};

/// The speeds of the nodes that are slower than nominal, by node number.
using SlowNodes = std::map<int, NodeSpeed>;

/// Renumbers group ids from 0 in the order of their first appearance: {7, 7, 2} becomes {0, 0, 1}.
std::vector<int> in_order_of_appearance(std::vector<int> groups);

enum class Billing : std::uint8_t {
  reserved,  // Every node is paid for all the time.
  while_up   // A node is not paid for while it is down or released.
};

/// A cluster of identical nodes.
struct Cluster {
  Gpu gpu;
  int nodes = 1;
  int gpus_per_node = 1;
  int spares = 0;           // Number of spare nodes, which are numbered after the others.
  Interconnect intra_node;  // The bandwidth is per GPU.
  Interconnect inter_node;  // The bandwidth is per node, summed over its NICs.
  int nics = 1;
  Racks racks;
  Host host;
  Disk disk;
  Storage storage;
  double price_per_gpu_hour = 0;
  Billing billing = Billing::reserved;
  double headroom = 0;      // Fraction of a GPU's memory that the layout search leaves free.
  std::vector<int> pinned;  // The job's starting nodes in rank order, if the scenario names them.

  int all_nodes() const { return nodes + spares; }
  Bytes plannable_memory() const { return gpu.memory * (1 - headroom); }
  /// Number of GPUs in one NVLink domain.
  int gpus_per_nvlink_domain() const { return gpus_per_node * (racks.nvlink ? racks.nodes : 1); }
  int nodes_for(int gpus) const { return divide_up(gpus, gpus_per_node); }

  /// Returns the rack of each node, with racks renumbered in order of appearance. Two lists of nodes with the
  /// same result are interchangeable.
  std::vector<int> racks_of(std::span<const int> node_ids) const;
  /// Returns `count` nodes: first the pinned ones, then the lowest-numbered of the others.
  std::vector<int> first_nodes(int count) const;
};

}  // namespace elsim::inline cluster
