#include "sim/layout/nvlink_groups.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "sim/layout/shares.hpp"

namespace elsim::inline layout {
namespace {

enum class Groups : std::uint8_t { tp_and_ep, tp };

/// Splits the placement's nodes into the shortest consecutive runs that contain only whole groups, and
/// returns the runs' lengths.
std::vector<int> runs_of(const Placement& placement, Groups groups) {
  // `reach[n]` is the last node that node n must share a run with.
  std::vector<int> reach = numbers_below(placement.fabric().nodes());
  const auto join = [&](Place one, Place other) {
    const auto [first, last] = std::minmax(one.node, other.node);
    reach[first] = std::max(reach[first], last);
  };
  for (const Worker& worker : placement.workers()) {
    if (worker.absent()) continue;
    const PartGrid grid = grid_of(placement.layout(), worker.stage, Part::experts);
    const int width = static_cast<int>(worker.gpus.size());
    for (int rank = 0; rank < width; ++rank) {
      const int gpu = worker.replica * width + rank;
      const int first = groups == Groups::tp_and_ep ? gpu - grid.ep_rank(gpu) * grid.stride : gpu;
      const Worker& leader = placement.worker(first / width, worker.stage);
      join(worker.gpus[rank], worker.gpus[rank - rank % worker.tp]);
      if (!leader.absent()) join(worker.gpus[rank], leader.gpus[first % width]);
    }
  }
  std::vector<int> lengths;
  for (int node = 0, end = 0; node < std::ssize(reach); ++node) {
    if (node == end) lengths.push_back(0);
    end = std::max(end, reach[node] + 1);
    ++lengths.back();
  }
  return lengths;
}

/// Whether any run spans two racks. `racks` has the rack of each node of the placement.
bool splits_a_run(const std::vector<int>& racks, const std::vector<int>& lengths) {
  auto end = racks.begin();
  return std::ranges::any_of(lengths, [&](int length) {
    const auto first = std::exchange(end, end + length);
    return std::count(first, end, *first) < length;
  });
}

/// Assigns each run to the first rack that has enough free nodes, and returns the chosen nodes in order.
/// Returns nothing if a run fits in no rack.
std::optional<std::vector<int>> first_fit(const std::vector<int>& lengths,
                                          const std::vector<std::vector<int>>& free_by_rack) {
  std::vector<std::span<const int>> left(free_by_rack.begin(), free_by_rack.end());
  std::vector<int> nodes;
  auto open = left.begin();
  for (const int length : lengths) {
    while (open != left.end() && open->empty()) ++open;
    const auto rack =
        std::find_if(open, left.end(), [&](std::span<const int> free) { return std::ssize(free) >= length; });
    if (rack == left.end()) return std::nullopt;
    nodes.insert(nodes.end(), rack->begin(), rack->begin() + length);
    *rack = rack->subspan(length);
  }
  return nodes;
}

Placement in_one_rack(const Workload& workload, const Layout& layout) {
  return {workload, layout, std::vector<int>(nodes_of(workload, layout))};
}

}  // namespace

bool has_wide_nvlink_groups(const Workload& workload, const Layout& layout) {
  return workload.cluster.racks.nvlink &&
         std::ssize(runs_of(in_one_rack(workload, layout), Groups::tp_and_ep)) < nodes_of(workload, layout);
}

std::optional<std::vector<int>> regroup(const Workload& workload, const Layout& layout,
                                        const std::vector<int>& nodes, const std::vector<int>& candidates,
                                        const std::vector<int>& racks) {
  if (!workload.cluster.racks.nvlink) return std::nullopt;
  std::vector<int> present = nodes;
  for (int& node : present) node = racks[node];
  std::vector<std::vector<int>> free_by_rack(std::ranges::max(racks) + 1);
  for (const int node : candidates) free_by_rack[racks[node]].push_back(node);

  const Placement placement = in_one_rack(workload, layout);
  for (const Groups groups : {Groups::tp_and_ep, Groups::tp}) {
    const std::vector<int> lengths = runs_of(placement, groups);
    if (!splits_a_run(present, lengths)) return std::nullopt;
    if (std::optional<std::vector<int>> better = first_fit(lengths, free_by_rack)) return better;
  }
  return std::nullopt;
}

std::vector<int> take_in_groups(const Workload& workload, const Layout& layout,
                                const std::vector<int>& candidates) {
  const std::vector<int> first(candidates.begin(), candidates.begin() + nodes_of(workload, layout));
  std::vector<int> racks(std::ranges::max(candidates) + 1);
  for (int node = 0; node < std::ssize(racks); ++node) racks[node] = node / workload.cluster.racks.nodes;
  return regroup(workload, layout, first, candidates, racks).value_or(first);
}

std::vector<int> starting_nodes(const Workload& workload, const Layout& layout) {
  const Cluster& cluster = workload.cluster;
  const int count = nodes_of(workload, layout);
  if (!cluster.racks.nvlink || !cluster.pinned.empty()) return cluster.first_nodes(count);
  return take_in_groups(workload, layout, cluster.first_nodes(std::max(count, cluster.all_nodes())));
}

std::optional<std::string> split_group_warning(const Placement& placement) {
  const Cluster& cluster = placement.workload().cluster;
  if (!cluster.racks.nvlink) return std::nullopt;
  for (const Groups groups : {Groups::tp, Groups::tp_and_ep}) {
    const std::vector<int> lengths = runs_of(placement, groups);
    if (!splits_a_run(placement.fabric().racks(), lengths)) continue;
    const int longest = std::ranges::max(lengths);
    const char* const remedy = cluster.pinned.empty() ? "add spares, so that a rack's odd nodes can stay idle"
                                                      : "change layout.placement";
    return fmt::format(
        "{} group spans two NVLink domains, so its traffic crosses the slower network: the groups need {} "
        "nodes together, and a rack has {}; {}",
        groups == Groups::tp ? "a tp" : "an ep", longest, cluster.racks.nodes,
        longest > cluster.racks.nodes ? "make them smaller, or change layout.order" : remedy);
  }
  return std::nullopt;
}

}  // namespace elsim::inline layout
