#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "sim/base/units.hpp"
#include "sim/model/gpu.hpp"

namespace elsim::inline cluster {

struct Interconnect {
  Bandwidth bandwidth;  // each way
  Seconds latency;
  double efficiency = 1;

  Bandwidth rate() const { return bandwidth * efficiency; }
};

struct Racks {
  int nodes = 1;
  double oversubscription = 1;
  bool nvlink = false;  // the intra-node links span the rack
  bool repack = true;   // on the network, the job's nodes always fill the racks as they did at its start

  /// Whether a job's traffic depends on which nodes it has.
  bool scatter() const { return !repack && (nvlink || oversubscription > 1); }
};

struct Host {
  Bytes memory;
  Bandwidth memory_bandwidth;
  Bandwidth pcie;  // per GPU, each way
};

/// Shared by all nodes.
struct Storage {
  Bandwidth write;
  Bandwidth read;
};

/// How fast a node is, as a share of what it should be.
struct NodeSpeed {
  double compute = 1;
  double links = 1;  // its NICs

  friend auto operator<=>(const NodeSpeed&, const NodeSpeed&) = default;
};

using SlowNodes = std::map<int, NodeSpeed>;

/// The same groups, numbered from 0 as they first appear.
std::vector<int> in_order_of_appearance(std::vector<int> groups);

enum class Billing : std::uint8_t {
  reserved,  // every node is paid for, all the time
  while_up   // no node is paid for while it is down or released
};

struct Cluster {
  Gpu gpu;
  int nodes = 1;
  int gpus_per_node = 1;
  int spares = 0;           // numbered after the others
  Interconnect intra_node;  // per GPU
  Interconnect inter_node;  // per node, over all its NICs
  int nics = 1;
  Racks racks;
  Host host;
  Storage storage;
  double price_per_gpu_hour = 0;
  Billing billing = Billing::reserved;
  double headroom = 0;      // the share of a GPU's memory that the layout search leaves free
  std::vector<int> pinned;  // the nodes that the job starts on, in rank order, if not the first

  int all_nodes() const { return nodes + spares; }
  Bytes plannable_memory() const { return gpu.memory * (1 - headroom); }
  /// That reach each other over the intra-node links.
  int gpus_per_island() const { return gpus_per_node * (racks.nvlink ? racks.nodes : 1); }
  int nodes_for(int gpus) const { return (gpus + gpus_per_node - 1) / gpus_per_node; }

  /// The rack of each of these nodes, numbered in order of appearance. Two lists of nodes with the same
  /// answer are interchangeable.
  std::vector<int> racks_of(std::span<const int> node_ids) const;
  /// That many nodes: the pinned ones, and then the lowest of the others.
  std::vector<int> first_nodes(int count) const;
  /// Their racks.
  std::vector<int> racks_of_first(int count) const;
};

}  // namespace elsim::inline cluster
