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
  storage_write
};

/// The link whose bytes take longest.
struct Bottleneck {
  LinkKind kind = LinkKind::nic_in;
  int owner = -1;  // its node, or its rack
  int index = -1;  // its NIC or GPU
  Bytes bytes;
  Seconds busy;
};

Bottleneck bottleneck_of(const Cluster& cluster, const Fabric& fabric, const Move& move);

}  // namespace elsim::transfer
