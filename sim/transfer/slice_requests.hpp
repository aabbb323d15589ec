#pragma once

#include <algorithm>
#include <functional>
#include <set>
#include <span>
#include <vector>

#include "sim/layout/shard_map.hpp"
#include "sim/state/node_index.hpp"

namespace elsim::transfer {

/// A request for one slice: the GPUs that lack it, and the places that may send it to them.
struct SliceRequest {
  Slice slice;
  Bytes size;
  std::vector<Place> senders;    // The senders are sorted, and are either all GPUs, all hosts, or storage.
  std::vector<Place> receivers;  // The receivers are sorted.
  bool nearby = false;  // Whether the slice travels over the intra-node links or PCIe instead of the network.
};

/// Visits a request for each slice that is needed but not yet in place. The sources, in order of preference,
/// are the same node, GPUs in the same NVLink domain, other GPUs, hosts, and storage. A slice that no place
/// holds is skipped, and then the function returns false.
bool for_each_request(const Workload& workload, const Fabric& fabric, const ShardMap& held,
                      const ShardMap& needed, const std::function<void(const SliceRequest&)>& visit);

/// Indexes by node those of the shards that are on GPUs.
inline state::NodeIndex index_on_gpus(const ShardMap& shards) {
  return {shards, [](const Shard& shard) { return shard.place.is_gpu() ? shard.place.node : -1; }};
}

/// Calls `visit` once per node, with the places that are on that node. `places` must be sorted.
template <class Visit>
void for_each_node(std::span<const Place> places, Visit visit) {
  for_each_run(places, [](Place place) { return place.node; }, visit);
}

/// One node of a ring: its GPUs that lack a slice, and the index of the GPU that takes part in the ring.
struct RingNode {
  std::span<const Place> gpus;
  int index = 0;

  Place gpu() const { return gpus[index]; }
};

/// Visits the rings in which the receivers all-gather a slice. The GPUs of each node split the slice evenly
/// among them. For each range of the slice that belongs to a single GPU on every node, this calls
/// `visit(nodes, first, end)`, where the bounds are fractions from 0 to 1. Nodes of the same rack are
/// adjacent in the ring.
template <class Visit>
void for_each_ring(std::span<const Place> receivers, const Fabric& fabric, Visit visit) {
  std::vector<RingNode> ring;
  std::set<double> ends;
  for_each_node(receivers, [&](std::span<const Place> gpus) {
    ring.push_back({gpus});
    for (std::size_t i = 1; i <= gpus.size(); ++i)
      ends.insert(static_cast<double>(i) / static_cast<double>(gpus.size()));
  });
  std::ranges::stable_sort(ring, {}, [&](const RingNode& member) { return fabric.rack(member.gpu().node); });
  for (double first = 0; const double end : ends) {
    for (RingNode& member : ring)
      member.index = static_cast<int>((first + end) / 2 * static_cast<double>(member.gpus.size()));
    visit(ring, std::exchange(first, end), end);
  }
}

}  // namespace elsim::transfer
