#include <map>

#include "sim/layout/nvlink_groups.hpp"
#include "sim/transfer/assignment.hpp"

namespace elsim::transfer {

std::vector<int> assign_in_groups(const Workload& workload, const Layout& layout, const ShardMap& held,
                                  const ShardMap& needed, const std::vector<int>& candidates,
                                  const std::vector<int>& racks) {
  std::vector<int> nodes = assign_nodes(workload, held, needed, nodes_of(workload, layout), candidates);
  if (!workload.cluster.racks.placement_matters()) return nodes;
  const std::optional<std::vector<int>> grouped = regroup(workload, layout, nodes, candidates, racks);
  if (!grouped) return nodes;

  struct Rack {
    std::vector<int> places;
    std::vector<int> candidates;
    ShardMap held;
    ShardMap needed;  // Node numbers in `needed` are indices into `places`.
  };
  std::map<int, Rack> by_rack;
  std::vector<int> number_in_rack(nodes.size());
  for (int place = 0; place < std::ssize(nodes); ++place) {
    std::vector<int>& places = by_rack[racks[(*grouped)[place]]].places;
    number_in_rack[place] = static_cast<int>(places.size());
    places.push_back(place);
  }
  for (const int node : candidates) by_rack[racks[node]].candidates.push_back(node);
  for (const Shard& shard : held) {
    if (!shard.place.is_storage()) by_rack[racks[shard.place.node]].held.push_back(shard);
  }
  for (const auto& [slice, place] : needed)
    by_rack[racks[(*grouped)[place.node]]].needed.push_back({slice, {number_in_rack[place.node], place.gpu}});

  for (const auto& [_, rack] : by_rack) {
    if (rack.places.empty()) continue;
    const std::vector<int> chosen =
        assign_nodes(workload, rack.held, rack.needed, static_cast<int>(rack.places.size()), rack.candidates);
    for (std::size_t i = 0; i < chosen.size(); ++i) nodes[rack.places[i]] = chosen[i];
  }
  return nodes;
}

}  // namespace elsim::transfer
