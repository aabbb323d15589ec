#include "sim/cluster/fabric.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "sim/base/lists.hpp"

namespace elsim::inline cluster {

namespace {

// A link's id holds its kind and its direction below this factor. The kinds of limit come after the others.
constexpr LinkId link_kinds = 32;
constexpr LinkId first_limit = 5;

}  // namespace

Fabric::Fabric(Cluster cluster, std::vector<int> racks)
    : cluster_(std::move(cluster)), racks_(std::move(racks)) {}

Bandwidth Fabric::bandwidth(Link link, Way way, std::int64_t index) const {
  switch (link) {
    case Link::nvlink:
      return cluster_.intra_node.rate();
    case Link::pcie:
      return cluster_.host.pcie;
    case Link::nic:
      return cluster_.inter_node.rate() / cluster_.nics *
             (slow_.empty() ? 1 : speed(static_cast<int>(index / cluster_.nics)).links);
    case Link::uplink:
      return cluster_.inter_node.rate() * cluster_.racks.nodes / cluster_.racks.oversubscription;
    case Link::storage:
      break;
  }
  return way == Way::in ? cluster_.storage.write : cluster_.storage.read;
}

Bandwidth Fabric::bandwidth(Limit limit) const {
  const int gpus = cluster_.gpus_per_node;
  return std::array{cluster_.storage.per_node, cluster_.disk.read,         cluster_.disk.write,
                    software_.snapshot.rate,   software_.save.rate * gpus, software_.load.rate * gpus,
                    software_.move.rate}[static_cast<std::size_t>(limit)];
}

LinkName Fabric::name_of(LinkId link) const {
  constexpr std::array kinds{"intra_node_out", "intra_node_in", "pcie_out",  "pcie_in",      "nic_out",
                             "nic_in",         "uplink_out",    "uplink_in", "storage_read", "storage_write"};
  const auto index = static_cast<int>(link / link_kinds);
  const auto kind = static_cast<std::size_t>(link % link_kinds);
  if (kind >= kinds.size()) return {"software"};
  const auto type = static_cast<Link>(kind / 2);
  if (type == Link::storage) return {kinds[kind]};
  if (type == Link::uplink) return {kinds[kind], index, -1, true};
  const int each = type == Link::nic ? cluster_.nics : cluster_.gpus_per_node;
  return {kinds[kind], index / each, index % each, false, type == Link::nic};
}

void Fabric::cross(Route& route, Link link, Way way, std::int64_t index, int streams) const {
  const LinkId id = index * link_kinds + static_cast<LinkId>(link) * 2 + static_cast<LinkId>(way);
  route.cross(id, {bandwidth(link, way, index), streams});
}

void Fabric::cross_gpu_link(Route& route, Link link, Way way, Place gpu, int streams) const {
  cross(route, link, way, std::int64_t{gpu.node} * cluster_.gpus_per_node + gpu.gpu, streams);
}

Route Fabric::ports_of(Place gpu) const {
  Route route{.streams = 1};
  for (const Way way : {Way::out, Way::in}) cross_gpu_link(route, Link::nvlink, way, gpu, 1);
  return route;
}

/// Adds the links between one end of a route and the network core.
void Fabric::cross_network(Route& route, Way way, Place end, Place other, int streams, int width) const {
  if (end.is_storage()) {
    cross(route, Link::storage, way, 0, streams * width);
    return;
  }
  const std::int64_t first_nic = std::int64_t{end.node} * cluster_.nics;
  if (end.is_gpu()) {
    const int sharing = width == 1 ? 1 : std::clamp(cluster_.gpus_per_node / cluster_.nics, 1, width);
    cross(route, Link::nic, way, first_nic + end.gpu * cluster_.nics / cluster_.gpus_per_node,
          streams * sharing);
  } else {
    const int twin_nics = twins_ == 1 ? 1 : std::max(twins_ * cluster_.nics / cluster_.gpus_per_node, 1);
    for (int nic = 0; nic < cluster_.nics; nic += twin_nics)
      cross(route, Link::nic, way, first_nic + nic, width);
  }
  const bool leaves_rack = other.is_storage() || rack(other.node) != rack(end.node);
  if (leaves_rack && cluster_.racks.oversubscription > 1) {
    cross(route, Link::uplink, way, rack(end.node), streams * width);
  }
}

void Fabric::add_twins(Route& route, Place from, Place to) const {
  const int before = route.streams;
  add(route, from, to, width_ * twins_);
  route.streams += (route.streams - before) * (twins_ - 1);
}

void Fabric::add(Route& route, Place from, Place to, int width) const {
  int streams = 1;
  const bool gpu_to_gpu = from.is_gpu() && to.is_gpu();
  if (gpu_to_gpu && nvlink_domain(from.node) == nvlink_domain(to.node)) {
    cross_gpu_link(route, Link::nvlink, Way::out, from, streams);
    cross_gpu_link(route, Link::nvlink, Way::in, to, streams);
    route.latency = std::max(route.latency, cluster_.intra_node.latency);
  } else if (from.node != to.node) {
    if (from.is_host() || from.is_disk() || to.is_host() || to.is_disk()) streams = cluster_.nics;
    cross_network(route, Way::out, from, to, streams, width);
    cross_network(route, Way::in, to, from, streams, width);
    route.latency = std::max(route.latency, cluster_.inter_node.latency);
  }
  if (!gpu_to_gpu && from.is_gpu()) cross_gpu_link(route, Link::pcie, Way::out, from, streams);
  if (!gpu_to_gpu && to.is_gpu()) cross_gpu_link(route, Link::pcie, Way::in, to, streams);
  route.streams += streams;
  if (gpu_to_gpu && software_.move.rate == Bandwidth{}) return;
  for_each_limit(from, to, [&](Limit limit, Place place) {
    const bool per_gpu = limit == Limit::snapshot;
    const LinkId index = per_gpu ? LinkId{place.node} * cluster_.gpus_per_node + place.gpu : place.node;
    route.cross(index * link_kinds + (first_limit + static_cast<LinkId>(limit)) * 2 + (place == to ? 1 : 0),
                {bandwidth(limit), per_gpu ? streams : streams * width});
  });
}

void Fabric::add_to_host(Route& route, Place gpu, int streams) const {
  if (gpu.gpu % twins_ == 0) cross_gpu_link(route, Link::pcie, Way::out, gpu, streams);
}

NodeSpeed Fabric::speed(int node) const {
  const auto found = slow_.find(node);
  return found == slow_.end() ? NodeSpeed{} : found->second;
}

Route Fabric::slow_links() const {
  Route route;
  for (const auto& [node, speed] : slow_) {
    if (speed.links == 1) continue;
    for (int nic = 0; nic < cluster_.nics; ++nic) {
      for (const Way way : {Way::out, Way::in})
        cross(route, Link::nic, way, std::int64_t{node} * cluster_.nics + nic, 0);
    }
  }
  return route;
}

void Fabric::slow_down(Route& route) const {
  if (slow_.empty()) return;
  for (auto& [link, use] : route.links) {
    if (static_cast<Link>(link % link_kinds / 2) == Link::nic)
      use.bandwidth = bandwidth(Link::nic, Way::in, link / link_kinds);
  }
}

void Fabric::add(Route& route, const std::vector<Place>& from, const std::vector<Place>& to) const {
  if (from.size() == to.size()) {
    for (std::size_t i = 0; i < from.size(); i += twins_) add_twins(route, from[i], to[i]);
    return;
  }
  const std::size_t pieces = std::lcm(from.size(), to.size());
  for (std::size_t i = 0; i < pieces; ++i)
    add(route, from[i * from.size() / pieces], to[i * to.size() / pieces]);
}

Route Fabric::all_to_all(const std::vector<Place>& group,
                         const std::function<std::pair<int, int>(int)>& streams) const {
  std::map<int, int> in_domain;
  std::map<int, int> in_rack;
  for (const Place gpu : group) {
    ++in_domain[nvlink_domain(gpu.node)];
    ++in_rack[rack(gpu.node)];
  }
  const int size = static_cast<int>(group.size());
  Route route;
  for (const Place gpu : group) {
    const int together = in_domain[nvlink_domain(gpu.node)];
    const auto [near, far] = streams(together);
    route.streams += near + far;
    const int outside = cluster_.racks.oversubscription > 1 && far > 0
                            ? far * (size - in_rack[rack(gpu.node)]) / (size - together)
                            : 0;
    for (const Way way : {Way::out, Way::in}) {
      if (near > 0) cross_gpu_link(route, Link::nvlink, way, gpu, near);
      if (far > 0) cross_network(route, way, gpu, gpu, far, width_);
      if (outside > 0) cross(route, Link::uplink, way, rack(gpu.node), outside);
    }
    if (near > 0) route.latency = std::max(route.latency, cluster_.intra_node.latency);
    if (far > 0) route.latency = std::max(route.latency, cluster_.inter_node.latency);
  }
  return route;
}

Rings Fabric::rings(const std::vector<std::vector<Place>>& groups) const {
  const auto domain_of = [&](Place gpu) { return nvlink_domain(gpu.node); };
  std::vector<std::vector<Place>> sorted;
  std::ranges::copy_if(groups, std::back_inserter(sorted),
                       [&](const std::vector<Place>& ring) { return ring.front().gpu % twins_ == 0; });
  // A ring can leave an NVLink domain on as many channels as it has ranks there, so the domain with the
  // fewest ranks sets the number of channels. A ring that stays inside one domain sets no limit.
  std::optional<int> fewest;
  for (std::vector<Place>& ring : sorted) {
    if (!std::ranges::is_sorted(ring, {}, domain_of)) std::ranges::stable_sort(ring, {}, domain_of);
    if (domain_of(ring.front()) == domain_of(ring.back())) continue;
    for_each_run(std::span(ring), domain_of, [&](std::span<Place> gpus) {
      const int ranks = static_cast<int>(gpus.size());
      fewest = std::min(fewest.value_or(ranks), ranks);
    });
  }
  Rings result{.channels = fewest.value_or(1)};
  Seconds latencies;
  for (std::vector<Place>& ring : sorted) {
    for (int channel = 0; channel < result.channels; ++channel) {
      for (std::size_t i = 0; i < ring.size(); ++i) {
        add_twins(result.route, ring[i], ring[i + 1 == ring.size() ? 0 : i + 1]);
        latencies += std::exchange(result.route.latency, {}) * twins_;
      }
      for_each_run(std::span(ring), domain_of,
                   [](auto gpus) { std::ranges::rotate(gpus, gpus.begin() + 1); });
    }
  }
  result.route.latency = latencies / result.route.streams;
  return result;
}

}  // namespace elsim::inline cluster
