#pragma once

#include <cstdint>
#include <vector>

#include "sim/layout/shard_map.hpp"

namespace elsim::transfer {

/// One slice of state that is sent from one place to another.
struct Transfer {
  Slice slice;
  Place from;
  Place to;
  Bytes bytes;
  int relay = 0;  // Index in the plan's `relays` of the GPUs that the receiver forwards the slice to.
  /// If above 0, the sender forwards data that it receives during this move, and the last of that data
  /// arrives after this many hops.
  int hops = 0;
};

/// The transfers that bring each GPU the state that it needs and does not yet hold.
struct TransferPlan {
  std::vector<Transfer> transfers;
  /// Lists of GPUs on a receiver's node, to which the receiver forwards a slice while it arrives. List 0 is
  /// empty and means no forwarding.
  std::vector<std::vector<int>> relays{{}};

  /// Whether some slice goes directly from its senders to several nodes, at least as many as send it.
  /// Forwarding around a ring may then be faster.
  bool has_fan_out = false;
  /// Whether every needed slice has a holder.
  bool is_complete = true;

  /// Returns the bytes that enter nodes from other nodes or from storage.
  Bytes bytes() const;
};

/// Whether each byte of a checkpoint is read from storage once and then forwarded, or read by each node that
/// needs it.
enum class Load : std::uint8_t { once, each };

/// Selects by source which slices are forwarded. When several nodes need a forwarded slice, each fetches one
/// part, and they pass the parts around a ring.
struct Forwarding {
  Load load = Load::once;
  bool from_memory = false;
};

/// Plans the transfers from `held` to `needed`. Each missing slice enters a node only once: the node's GPUs
/// that lack it each fetch a part and forward it to the others. If several places can send a slice, they
/// split it so as to balance the loads on their links.
TransferPlan plan_transfer(const Workload& workload, const Fabric& fabric, const ShardMap& held,
                           const ShardMap& needed, Forwarding forwarding = {});

/// Expands a plan that uses tp symmetry into one with separate transfers for each GPU.
TransferPlan expanded(const TransferPlan& plan, TpSymmetry symmetry);

/// Returns the index, within its node, of the NIC that a GPU uses.
inline int nic_of(const Cluster& cluster, Place gpu) {
  return gpu.gpu * cluster.nics / cluster.gpus_per_node;
}

}  // namespace elsim::transfer
