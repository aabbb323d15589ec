#pragma once

#include <cstdint>
#include <vector>

#include "sim/layout/shard_map.hpp"

namespace elsim::transfer {

struct Transfer {
  Slice slice;
  Place from;
  Place to;
  Bytes bytes;
  int relay = 0;  // which of the plan's `relays` it goes on to
  /// Above 0, the sender passes on what it receives in this move, and the last of it arrives after so many
  /// hops.
  int hops = 0;
};

/// The difference between what each GPU needs and what it has.
struct TransferPlan {
  std::vector<Transfer> transfers;
  /// GPUs of a receiver's node that it hands a slice on to while that arrives. The first list is empty.
  std::vector<std::vector<int>> relays{{}};

  bool has_fan_out = false;  // some slice goes straight from a few nodes to as many or more

  /// What enters nodes from outside.
  Bytes bytes() const;
};

/// Whether a byte of a checkpoint leaves storage once and is passed on, or once for each node that needs it.
enum class Load : std::uint8_t { once, each };

/// Which slices the nodes that all need them pass around a ring, after each has fetched a part.
struct Forwarding {
  Load load = Load::once;
  bool from_memory = false;
};

/// Each missing slice enters a node once: the GPUs there that lack it fetch a part each, and hand it on to
/// each other. Where several places can send it, they do so in the shares that level the loads on their
/// links.
TransferPlan plan_transfer(const Workload& workload, const Fabric& fabric, const ShardMap& held,
                           const ShardMap& needed, Forwarding forwarding = {});

/// With a transfer of its own for each GPU.
TransferPlan expanded(const TransferPlan& plan, TpSymmetry symmetry);

/// The NIC that a GPU uses, within its node.
inline int nic_of(const Cluster& cluster, Place gpu) {
  return gpu.gpu * cluster.nics / cluster.gpus_per_node;
}

}  // namespace elsim::transfer
