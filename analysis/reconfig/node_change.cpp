#include "analysis/reconfig/node_change.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/output/words.hpp"

namespace elsim::reconfig {

std::vector<int> NodeChange::remaining() const {
  std::vector<bool> gone(nodes + added);
  for (const int node : leaving) gone[node] = true;
  for (const int node : lost) gone[node] = true;
  std::vector<int> left;
  for (int node = 0; node < nodes + added; ++node) {
    if (!gone[node]) left.push_back(node);
  }
  return left;
}

std::vector<int> NodeChange::numbers_of(std::vector<int> some) const {
  for (int& node : some) node = number(node);
  return some;
}

NodeChange change_in(const Cluster& cluster, const std::vector<int>& leaving, const std::vector<int>& lost,
                     int added) {
  NodeChange change{.nodes = cluster.nodes, .added = added, .numbers = cluster.first_nodes(cluster.nodes)};
  const std::set<int> leaves(leaving.begin(), leaving.end());
  const std::set<int> fails(lost.begin(), lost.end());
  const std::vector<int> all = cluster.first_nodes(std::max(cluster.all_nodes(), cluster.nodes + added));
  std::set<int> free(all.begin() + cluster.nodes, all.end());
  const auto join = [&](int rack) {
    if (std::ssize(change.numbers) == cluster.nodes + added) return;
    auto node = free.lower_bound(rack * cluster.racks.nodes);
    if (node == free.end() || *node / cluster.racks.nodes != rack) node = free.begin();
    change.numbers.push_back(free.extract(node).value());
  };
  for (int node = 0; node < cluster.nodes; ++node) {
    const int number = all[node];
    if (!leaves.contains(number) && !fails.contains(number)) continue;
    (fails.contains(number) ? change.lost : change.leaving).push_back(node);
    if (cluster.racks.placement_matters()) join(number / cluster.racks.nodes);
  }
  while (std::ssize(change.numbers) < cluster.nodes + added) join(0);
  return change;
}

NodeChange resize(const Cluster& cluster, int from, int to) {
  NodeChange change{
      .nodes = from, .added = std::max(to - from, 0), .numbers = cluster.first_nodes(std::max(from, to))};
  for (int node = to; node < from; ++node) change.leaving.push_back(node);
  return change;
}

std::string describe(const NodeChange& change) {
  std::vector<std::string> clauses;
  if (!change.lost.empty())
    clauses.push_back(output::nodes_that(change.numbers_of(change.lost), "are lost", "is lost"));
  if (!change.leaving.empty())
    clauses.push_back(output::nodes_that(change.numbers_of(change.leaving), "leave", "leaves"));
  if (change.added > 0)
    clauses.push_back(output::counted(change.added, "node") + (change.added == 1 ? " joins" : " join"));
  return clauses.empty() ? "the nodes stay" : fmt::format("{}", fmt::join(clauses, "; "));
}

}  // namespace elsim::reconfig
