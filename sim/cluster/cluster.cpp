#include "sim/cluster/cluster.hpp"

#include <algorithm>
#include <set>

namespace elsim::inline cluster {

std::vector<int> in_order_of_appearance(std::vector<int> groups) {
  std::vector<int> numbers(groups.empty() ? 0 : std::ranges::max(groups) + 1, -1);
  int next = 0;
  for (int& group : groups) {
    if (numbers[group] < 0) numbers[group] = next++;
    group = numbers[group];
  }
  return groups;
}

std::vector<int> Cluster::racks_of(std::span<const int> node_ids) const {
  std::vector<int> result(node_ids.begin(), node_ids.end());
  for (int& node : result) node /= racks.nodes;
  return in_order_of_appearance(std::move(result));
}

std::vector<int> Cluster::first_nodes(int count) const {
  std::vector<int> order = pinned;
  const std::set<int> taken(pinned.begin(), pinned.end());
  for (int node = 0; std::ssize(order) < count; ++node) {
    if (!taken.contains(node)) order.push_back(node);
  }
  order.resize(count);
  return order;
}

/// The extra time is interpolated between the measured sizes, and constant beyond them.
Seconds Interconnect::latency_of(Bytes message) const {
  if (by_size.empty()) return latency;
  const auto extra = [&](auto entry) {
    return std::max(entry->first / entry->second - entry->first / rate(), Seconds{});
  };
  const auto above = by_size.lower_bound(message);
  if (above == by_size.begin()) return extra(above);
  const auto below = std::prev(above);
  if (above == by_size.end()) return extra(below);
  return extra(below) +
         (extra(above) - extra(below)) * ((message - below->first) / (above->first - below->first));
}

}  // namespace elsim::inline cluster
