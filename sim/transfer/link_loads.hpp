#pragma once

#include <cstdint>

#include "sim/transfer/move.hpp"

namespace elsim::transfer {

enum class LinkKind : std::uint8_t {
  nic_out,
  nic_in,
  intra_node_out,
  intra_node_in,
  pcie_out,
  pcie_in,
  uplink_out,
  uplink_in,
  storage_read,
  storage_write,
  // The rest are the limits of one node, in the order of `Fabric::Limit`.
  storage_port,
  disk_read,
  disk_write,
  software_snapshot,
  software_save,
  software_load,
  software_move
};

/// The link that needs the most time to carry its bytes during a move.
struct Bottleneck {
  LinkKind kind = LinkKind::nic_in;
  int owner = -1;  // The link's node, its rack for an uplink, or -1 for storage.
  int index = -1;  // The link's NIC or GPU, or -1 if no single one is meant.
  Bytes bytes;
  Seconds busy;
};

Bottleneck bottleneck_of(const Cluster& cluster, const Fabric& fabric, const Move& move);

}  // namespace elsim::transfer
