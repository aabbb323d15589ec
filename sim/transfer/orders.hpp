#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "sim/layout/shard_map.hpp"

namespace elsim::transfer {

/// A request for one slice: the GPUs that lack it, and the places that may send it to them.
struct Order {
  Slice slice;
  Bytes size;
  std::vector<Place> senders;    // The senders are sorted, and are either all GPUs, all hosts, or storage.
  std::vector<Place> receivers;  // The receivers are sorted.
  bool nearby = false;  // Whether the slice travels over the intra-node links or PCIe instead of the network.
};

/// Visits an order for each slice that is needed but not yet in place. The sources, in order of preference,
/// are the same node, GPUs in the same NVLink domain, other GPUs, hosts, and storage. A slice that no place
/// holds is skipped, and then the function returns false.
bool for_each_order(const Workload& workload, const Fabric& fabric, const ShardMap& held,
                    const ShardMap& needed, const std::function<void(const Order&)>& visit);

/// Calls `visit` once per node, with the places that are on that node. `places` must be sorted.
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
