#include "sim/step/idle_links.hpp"

#include <algorithm>

namespace elsim::inline step {
namespace {

/// Returns the network bandwidth per GPU when `from_domain` GPUs send out of an NVLink domain and
/// `from_rack` GPUs send out of the rack.
Bandwidth network_rate(const Cluster& cluster, int from_domain, int from_rack) {
  const Bandwidth node = cluster.inter_node.rate();
  const Bandwidth own = std::min(node / cluster.nics, node / std::min(from_domain, cluster.gpus_per_node));
  const int behind_nic = std::min(from_domain, std::max(cluster.gpus_per_node / cluster.nics, 1));
  const Bandwidth rate = std::min(own, node / cluster.nics / behind_nic);
  if (from_rack == 0 || cluster.racks.oversubscription <= 1) return rate;
  return std::min(rate, node * cluster.racks.nodes / cluster.racks.oversubscription / from_rack);
}

int gpus_per_rack(const Cluster& cluster) { return cluster.gpus_per_node * cluster.racks.nodes; }

/// Whether a group may cross a boundary between consecutive runs of `size` GPUs, such as NVLink domains or
/// racks.
bool leaves_block(const Spread& spread, int size) {
  if (spread.ranks == 1 || spread.first / size == (spread.first + spread.gpus - 1) / size) return false;
  const int span = spread.ranks * spread.stride;
  return size % span != 0 || spread.first % span != 0;
}

}  // namespace

bool leaves_nvlink_domain(const Cluster& cluster, const Spread& spread) {
  return leaves_block(spread, cluster.gpus_per_nvlink_domain());
}

Wire ring_over(const Cluster& cluster, const Spread& spread) {
  const Interconnect& inside = cluster.intra_node;
  if (!leaves_nvlink_domain(cluster, spread)) return {spread.ranks, inside.rate(), inside.latency};
  // A ring's number of channels is the smallest number of ranks that it has on any NVLink domain.
  const int domain = cluster.gpus_per_nvlink_domain();
  const int end = spread.first + spread.ranks * spread.stride;
  const int fewest = std::min(domain - spread.first % domain, (end - 1) % domain + 1);
  const int lanes = std::clamp(fewest / spread.stride, 1, spread.ranks / 2);
  const int streams = std::min(lanes * spread.stride, domain);
  const Bandwidth rate =
      network_rate(cluster, streams, leaves_block(spread, gpus_per_rack(cluster)) ? streams : 0) * lanes;
  const double outside = std::min(std::max(1.0 * spread.stride / domain, 2.0 / spread.ranks), 1.0);
  return {spread.ranks, outside < 1 ? std::min(rate, inside.rate()) : rate,
          cluster.inter_node.latency * outside + inside.latency * (1 - outside)};
}

Wire all_to_all_over(const Cluster& cluster, const Spread& spread, const Routing& routing) {
  if (spread.ranks == 1) return {};
  // The rate is that at which a plain all-to-all would have to send, to take as long.
  const double plain = (spread.ranks - 1.0) / spread.ranks;
  if (!leaves_nvlink_domain(cluster, spread)) {
    return {spread.ranks, cluster.intra_node.rate() * plain / routing.fanout(spread.ranks, spread.ranks).near,
            cluster.intra_node.latency};
  }
  const auto share_leaving = [&](int size) {
    return (spread.ranks - std::clamp(size / spread.stride, 1, spread.ranks - 1)) / (spread.ranks - 1.0);
  };
  const int domain = cluster.gpus_per_nvlink_domain();
  const int rack = gpus_per_rack(cluster);
  Bandwidth rate = network_rate(cluster, domain, 0) / share_leaving(domain);
  if (leaves_block(spread, rack)) rate = std::min(rate, network_rate(cluster, 1, rack) / share_leaving(rack));
  const int together = std::clamp(domain / spread.stride, 1, spread.ranks - 1);
  const Fanout fanout = routing.fanout(spread.ranks, together);
  rate = rate * Routing{}.fanout(spread.ranks, together).far / fanout.far;
  if (fanout.near > 0) rate = std::min(rate, cluster.intra_node.rate() * plain / fanout.near);
  return {spread.ranks, rate, cluster.inter_node.latency};
}

Wire line_between(const Cluster& cluster, int first, int end, int gpus, int distance) {
  const int domain = cluster.gpus_per_nvlink_domain();
  if (first / domain == (end - 1) / domain) return {2, cluster.intra_node.rate(), cluster.intra_node.latency};
  const int rack = gpus_per_rack(cluster);
  const int from_rack = first / rack == (end - 1) / rack ? 0 : std::min({gpus, distance, rack});
  return {2, network_rate(cluster, std::min({gpus, distance, domain}), from_rack),
          cluster.inter_node.latency};
}

}  // namespace elsim::inline step
