#include "sim/transfer/link_loads.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "sim/transfer/by_node.hpp"
#include "sim/transfer/slice_requests.hpp"

namespace elsim::transfer {
namespace {

constexpr int kinds_in_a_node = static_cast<int>(LinkKind::uplink_out);
constexpr int first_limit = static_cast<int>(LinkKind::storage_port);

/// Adds up the bytes that must cross each link, in order to find the bottleneck. A node's links of one kind
/// are checked both one by one and together.
class LinkLoads {
 public:
  LinkLoads(const Cluster& cluster, const Fabric& fabric)
      : cluster_(cluster),
        fabric_(fabric),
        width_(std::max(cluster.nics, cluster.gpus_per_node)),
        lanes_(fabric.nodes(), kinds_in_a_node * width_) {}

  /// Adds bytes that may be split in any proportion over the links of `places`, which are all on one node.
  void add(LinkKind kind, std::span<const Place> places, Bytes bytes) {
    const std::span<Lane> lanes = lanes_of(places.front().node, kind);
    const bool nics = kind == LinkKind::nic_out || kind == LinkKind::nic_in;
    if (!places.front().is_gpu()) {
      for (Lane& lane : lanes.first(cluster_.nics))
        lane = {lane.own + bytes / cluster_.nics, lane.shared, true};
      return;
    }
    const auto lane_of = [&](Place gpu) { return nics ? nic_of(cluster_, gpu) : gpu.gpu; };
    for (const Place gpu : places) lanes[lane_of(gpu)].used = true;
    Lane& first = lanes[lane_of(places.front())];
    (lane_of(places.front()) == lane_of(places.back()) ? first.own : first.shared) += bytes;
  }
  void add(LinkKind kind, Place place, Bytes bytes) { add(kind, {&place, 1}, bytes); }
  /// Adds bytes to a rack's uplink or to the storage link.
  void add_outer(LinkKind kind, int rack, Bytes bytes) { outer_[{kind, rack}] += bytes; }

  /// Adds bytes to each limit of a node that a transfer between the two places meets.
  void add_limits(Place from, Place to, Bytes bytes) {
    fabric_.for_each_limit(from, to, [&](Fabric::Limit limit, Place place) {
      const auto kind = static_cast<LinkKind>(first_limit + static_cast<int>(limit));
      outer_[{kind, place.node}] += bytes;
    });
  }

  Bottleneck bottleneck() {
    Bottleneck worst;
    const auto weigh = [&](LinkKind kind, int owner, int index, Bytes bytes, int links) {
      const Seconds busy = bytes / (rate_of(kind) * std::max(links, 1));
      if (busy > worst.busy * (1 + 1e-9)) worst = {kind, owner, index, bytes, busy};
    };
    for (const auto& [link, bytes] : outer_) weigh(link.first, link.second, -1, bytes, 1);
    for (const int node : lanes_.nodes()) {
      for (int number = 0; number < kinds_in_a_node; ++number) {
        const auto kind = static_cast<LinkKind>(number);
        Bytes all;
        int used = 0;
        for (int index = 0; const Lane& lane : lanes_of(node, kind)) {
          weigh(kind, node, index++, lane.own, 1);
          all += lane.own + lane.shared;
          used += lane.used ? 1 : 0;
        }
        weigh(kind, node, -1, all, used);
      }
    }
    return worst;
  }

 private:
  /// The load on one link of a node.
  struct Lane {
    Bytes own;
    Bytes shared;  // Bytes that other links of the node could carry instead.
    bool used = false;
  };

  std::span<Lane> lanes_of(int node, LinkKind kind) {
    return lanes_[node].subspan(static_cast<std::size_t>(kind) * width_, width_);
  }

  Bandwidth rate_of(LinkKind kind) const {
    if (kind <= LinkKind::nic_in) return cluster_.inter_node.rate() / cluster_.nics;
    if (kind <= LinkKind::intra_node_in) return cluster_.intra_node.rate();
    if (kind <= LinkKind::pcie_in) return cluster_.host.pcie;
    if (kind == LinkKind::storage_read) return cluster_.storage.read;
    if (kind == LinkKind::storage_write) return cluster_.storage.write;
    if (kind < LinkKind::storage_port)
      return cluster_.inter_node.rate() * cluster_.racks.nodes / cluster_.racks.oversubscription;
    return fabric_.bandwidth(static_cast<Fabric::Limit>(static_cast<int>(kind) - first_limit)) *
           (kind == LinkKind::software_snapshot ? cluster_.gpus_per_node : 1);
  }

  const Cluster& cluster_;
  const Fabric& fabric_;
  int width_;
  ByNode<Lane> lanes_;
  std::map<std::pair<LinkKind, int>, Bytes> outer_;
};

/// Adds the least load that any plan causes for this request. If several nodes need a slice, its senders have
/// to send it only once, because the receivers can get most of it from each other.
void add_request(LinkLoads& loads, const Cluster& cluster, const SliceRequest& request, Load load) {
  const Place sender = request.senders.front();
  const bool shared = request.receivers.front().node != request.receivers.back().node &&
                      (!sender.is_storage() || load == Load::once);
  Bytes sent;
  for_each_node(request.receivers, [&](std::span<const Place> gpus) {
    sent = shared ? request.size : sent + request.size;
    if (!request.nearby && !(shared && cluster.racks.nvlink)) loads.add(LinkKind::nic_in, gpus, request.size);
    if (!sender.is_gpu() && !shared) loads.add(LinkKind::pcie_in, gpus, request.size);
    // A node must take in the whole slice, but it is open which of several disks, or whether storage, sends
    // it.
    if (sender.is_gpu() || sender.is_host() || (!shared && request.senders.size() == 1))
      loads.add_limits(sender, gpus.front(), request.size);
    if (!sender.is_gpu() || !request.nearby) return;
    for (const Place gpu : gpus) loads.add(LinkKind::intra_node_in, gpu, request.size);
  });
  if (sender.is_storage()) {
    loads.add_outer(LinkKind::storage_read, -1, sent);
  } else if (sender.node == request.senders.back().node && (sender.is_gpu() || !request.nearby)) {
    loads.add(request.nearby ? LinkKind::intra_node_out : LinkKind::nic_out, request.senders, sent);
  }
}

void add_network_hop(LinkLoads& loads, const Cluster& cluster, const Fabric& fabric,
                     const Transfer& transfer) {
  const auto& [slice, from, to, bytes, relay, hops] = transfer;
  const bool crosses_uplinks =
      cluster.racks.oversubscription > 1 &&
      (from.is_storage() || to.is_storage() || fabric.rack(from.node) != fabric.rack(to.node));
  for (const auto& [end, nic, uplink, storage] :
       {std::tuple(to, LinkKind::nic_in, LinkKind::uplink_in, LinkKind::storage_write),
        std::tuple(from, LinkKind::nic_out, LinkKind::uplink_out, LinkKind::storage_read)}) {
    if (end.is_storage()) {
      loads.add_outer(storage, -1, bytes);
      continue;
    }
    loads.add(nic, end, bytes);
    if (crosses_uplinks) loads.add_outer(uplink, fabric.rack(end.node), bytes);
  }
}

}  // namespace

Seconds least_move_time(const Workload& workload, const Fabric& fabric, const ShardMap& held,
                        const ShardMap& needed, Load load) {
  LinkLoads loads(workload.cluster, fabric);
  for_each_request(workload, fabric, held, needed, [&](SliceRequest request) {
    request.size = request.size / fabric.width();
    for (int offset = 0; offset < fabric.width(); ++offset) {
      add_request(loads, workload.cluster, request, load);
      for (std::vector<Place>* places : {&request.senders, &request.receivers})
        std::ranges::transform(*places, places->begin(), [](Place place) { return expanded(place, 1); });
    }
  });
  return loads.bottleneck().busy;
}

Bottleneck bottleneck_of(const Cluster& cluster, const Fabric& fabric, const Move& move) {
  LinkLoads loads(cluster, fabric);
  const auto hand_over = [&](Place from, Place to, Bytes bytes) {
    loads.add(LinkKind::intra_node_out, from, bytes);
    loads.add(LinkKind::intra_node_in, to, bytes);
  };
  for (const Transfer& transfer : move.staging.parking.transfers) {
    loads.add(LinkKind::pcie_out, transfer.from, transfer.bytes);
    if (transfer.to.is_storage()) add_network_hop(loads, cluster, fabric, transfer);
  }
  for (const Transfer& transfer : move.plan.transfers) {
    const auto& [slice, from, to, bytes, relay, hops] = transfer;
    for (const int gpu : move.plan.relays[relay]) hand_over(to, {to.node, gpu}, bytes);
    if (!from.is_gpu()) loads.add(LinkKind::pcie_in, to, bytes);
    loads.add_limits(from, to, bytes);
    if (from.is_gpu() && fabric.nvlink_domain(from.node) == fabric.nvlink_domain(to.node)) {
      hand_over(from, to, bytes);
    } else if (from.node != to.node) {
      add_network_hop(loads, cluster, fabric, transfer);
    }
  }
  return loads.bottleneck();
}

}  // namespace elsim::transfer
