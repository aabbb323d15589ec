// Builds the plots of `elsim reconfig`.

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "analysis/output/heat_map.hpp"
#include "analysis/output/stacked_bars.hpp"
#include "analysis/output/words.hpp"
#include "analysis/reconfig/change_report.hpp"
#include "sim/base/invariant.hpp"

namespace elsim::reconfig {
namespace {

constexpr int most_rows_of_nodes = 64;
constexpr int most_ticks = 16;
constexpr int most_named_nodes = most_ticks;

/// Returns a clause for the fixed time that a planned change takes besides moving state, such as "; 15 s to
/// regroup comes on top". It is empty if there is no such time.
std::string fixed_part(const CostMatrix& matrix) {
  for (const std::vector<CostMatrix::Cell>& row : matrix.cells) {
    for (const CostMatrix::Cell& cell : row) {
      if (!cell.time) continue;
      for (const Phase phase : {Phase::regroup, Phase::restart}) {
        if (const Time time = present(cell.time)[phase]; time > Time{})
          return fmt::format("; {} to {} comes on top", to_text(to_seconds(time)), output::word(phase));
      }
    }
  }
  return "";
}

/// Returns an axis of nodes in groups of `each`. If there are many groups, only some are labelled.
output::HeatMap::Axis node_axis(const char* role, const NodeChange& change, int nodes, int each) {
  output::HeatMap::Axis axis{each > 1 ? fmt::format("{} nodes, in groups of {}", role, each)
                                      : fmt::format("{} node", role)};
  const int groups = (nodes + each - 1) / each;
  const int named = (groups + most_ticks - 1) / most_ticks * (nodes > 999 ? 2 : 1);
  for (int group = 0; group < groups; ++group)
    axis.labels.push_back(group % named == 0 ? std::to_string(change.number(group * each)) : "");
  return axis;
}

output::StopCost cost_of(const std::string& policy, const ChangeResult& result) {
  output::StopCost cost{policy, std::array<double, phase_count>{}, "cannot be made"};
  if (!result.priced) return cost;
  std::ranges::transform(result.priced->time.all, cost.seconds->begin(),
                         [](Time time) { return to_seconds(time).value; });
  cost.moved =
      fmt::format("{} from {}", to_text(result.priced->move.bytes), output::word(result.restore.source));
  return cost;
}

}  // namespace

output::Plot cost_matrix_plot(const scenario::Scenario& scenario, const CostMatrix& matrix) {
  Seconds longest;
  for (const std::vector<CostMatrix::Cell>& row : matrix.cells)
    longest = std::max(longest, std::ranges::max(row, {}, &CostMatrix::Cell::moving).moving);
  const output::TimeUnit unit = output::unit_for(longest);
  output::HeatMap map{"cost_matrix",
                      scenario.name + ": the cost of changing size",
                      fmt::format("Under {}: the time to move the state, and the bytes that enter nodes{}",
                                  matrix.policy, fixed_part(matrix)),
                      {"from (nodes)"},
                      {"to (nodes)"},
                      fmt::format("time to move the state ({})", unit.name)};
  for (int from = 0; from < std::ssize(matrix.sizes); ++from) {
    map.rows.labels.push_back(std::to_string(matrix.sizes[from].nodes));
    for (int to = 0; to < std::ssize(matrix.sizes); ++to) {
      const CostMatrix::Cell& cell = matrix.cells[from][to];
      if (!cell.time) {
        map.cells.push_back({from, to, std::nullopt, "no fit"});
      } else if (from != to) {
        map.cells.push_back({from, to, cell.moving / unit.size, to_text(cell.moving), to_text(cell.bytes)});
      }
    }
  }
  map.columns.labels = map.rows.labels;
  return output::to_plot(map);
}

output::Plot transfers_plot(const scenario::Scenario& scenario, const ChangeReport& report,
                            const transfer::Move& move) {
  const NodeChange& change = report.change;
  const int nodes = change.nodes + change.added;
  const int each = (nodes + most_rows_of_nodes - 1) / most_rows_of_nodes;
  output::HeatMap map{"transfers",
                      fmt::format("{}: bytes from node to node under {}", scenario.name, report.policy),
                      fmt::format("{}. {} enters nodes in {}; the diagonal stays within a node",
                                  describe(change), to_text(move.bytes), to_text(move.time)),
                      node_axis("sending", change, change.nodes, each),
                      node_axis("receiving", change, nodes, each),
                      "GB"};
  map.subtitle.front() = static_cast<char>(std::toupper(map.subtitle.front()));
  const int storage_row = static_cast<int>(map.rows.labels.size());
  std::map<std::pair<int, int>, Bytes> cells;
  for (const auto& [pair, bytes] : Volumes(move).by_nodes)
    cells[{pair.first < 0 ? storage_row : pair.first / each, pair.second / each}] += bytes;
  if (!cells.empty() && cells.rbegin()->first.first == storage_row) map.rows.labels.emplace_back("storage");
  for (const auto& [at, bytes] : cells) {
    const double gigabytes = bytes.value / 1e9;
    map.cells.push_back(
        {at.first, at.second, gigabytes, fmt::format("{:.{}f}", gigabytes, gigabytes < 10 ? 1 : 0)});
  }
  if (nodes <= most_named_nodes) {
    for (const int node : change.lost) map.rows.labels[node] = fmt::format("{} (lost)", change.number(node));
    for (const int node : change.leaving)
      map.rows.labels[node] = fmt::format("{} (leaves)", change.number(node));
  }
  return output::to_plot(map);
}

std::vector<output::Plot> phases_plots(const scenario::Scenario& scenario,
                                       std::vector<ChangePlanner>& planners,
                                       const std::vector<NodeChange>& changes,
                                       const std::optional<Layout>& target) {
  std::vector<output::StopCost> costs;
  for (const NodeChange& change : changes) {
    costs.push_back(
        {fmt::format("{} to {} nodes: {}", change.nodes, change.remaining().size(), describe(change))});
    for (ChangePlanner& each : planners)
      costs.push_back(cost_of(each.policy().name, each.plan(change, target)));
  }
  return output::stop_plots({"change_phases", "change_moves"},
                            {scenario.name + ": the phases of a change under each policy",
                             scenario.name + ": moving the state under each policy"},
                            {change_phases.begin(), change_phases.end()}, costs);
}

}  // namespace elsim::reconfig
