#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "sim/layout/shard_map.hpp"

namespace elsim::transfer {

/// A slice that some GPUs lack, and the places that may send it to them.
struct Order {
  Slice slice;
  Bytes size;
  std::vector<Place> senders;    // sorted; all are GPUs, or all hosts, or storage
  std::vector<Place> receivers;  // sorted
  bool nearby = false;           // it comes over the intra-node links or PCIe, and not over the network
};

/// Visits all that is needed and missing. A slice comes from the same node if it can, then from GPUs that the
/// intra-node links reach, then from other GPUs, then from hosts, and last from storage. What nobody holds is
/// left out: the recovery has decided that it starts afresh.
void for_each_order(const Workload& workload, const Fabric& fabric, const ShardMap& held,
                    const ShardMap& needed, const std::function<void(const Order&)>& visit);

/// Visits sorted places node by node.
template <class Visit>
void for_each_node(std::span<const Place> places, Visit visit) {
  for (auto first = places.begin(); first != places.end();) {
    const auto end =
        std::find_if(first, places.end(), [&](Place place) { return place.node != first->node; });
    visit(std::span(first, end));
    first = end;
  }
}

}  // namespace elsim::transfer
