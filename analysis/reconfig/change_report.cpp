#include "analysis/reconfig/change_report.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/output/words.hpp"

namespace elsim::reconfig {

Volumes::Volumes(const transfer::Move& move) {
  for (const auto& [slice, from, to, bytes, relay, hops] : move.plan.transfers) {
    from_own_gpus += bytes * static_cast<double>(move.plan.relays[relay].size());
    by_nodes[{from.node, to.node}] += bytes;
    if (from.node != to.node) {
      entering[static_cast<std::size_t>(slice.kind)][static_cast<std::size_t>(holder_at(from))] += bytes;
    } else {
      (from.is_gpu() ? from_own_gpus : from_own_host) += bytes;
    }
  }
}

Bytes Volumes::of_state(std::size_t kind) const {
  Bytes total;
  for (const Bytes bytes : entering[kind]) total += bytes;
  return total;
}

Bytes Volumes::from_holder(std::size_t holder) const {
  Bytes total;
  for (const auto& by_holder : entering) total += by_holder[holder];
  return total;
}

std::optional<std::pair<std::pair<int, int>, Bytes>> Volumes::busiest_pair() const {
  std::optional<std::pair<std::pair<int, int>, Bytes>> busiest;
  for (const auto& [nodes, bytes] : by_nodes) {
    if (nodes.first != nodes.second && (!busiest || bytes > busiest->second * (1 + 1e-9)))
      busiest = {nodes, bytes};
  }
  return busiest;
}

ChangeReport report_change(ChangePlanner& changes, const NodeChange& change,
                           const std::optional<Layout>& target) {
  ChangeReport report{changes.policy().name, change, changes.plan(change, target)};
  const ChangeResult& result = report.result;
  if (result.from && result.to && result.priced)
    report.analysis = changes.analyse(change, *result.from, *result.to, *result.priced);
  return report;
}

std::optional<std::string> obstacle_to(const ChangeResult& result, const Model& model) {
  if (result.restore.in_memory() || !result.to) return result.reason;
  const std::string cause = result.restore.lost
                                ? fmt::format("live memory lacks the {} within {}",
                                              result.restore.weights_survive ? "optimizer state" : "state",
                                              output::name_of(*result.restore.lost, model))
                                : "the policy does not recover from live memory";
  return result.reason ? cause + "; " + *result.reason : cause;
}

CostMatrix report_matrix(ChangePlanner& changes, const std::vector<int>& sizes) {
  CostMatrix matrix{changes.policy().name};
  for (const int nodes : sizes) {
    const planner::Ranking ranking = changes.layout_on(nodes);
    CostMatrix::Size& size =
        matrix.sizes.emplace_back(CostMatrix::Size{nodes, std::nullopt, ranking.shortage});
    if (!ranking.leaders.empty())
      size.leader = {ranking.leaders.front().layout, changes.step(ranking.leaders.front().layout)};
  }
  for (const CostMatrix::Size& from : matrix.sizes) {
    std::vector<CostMatrix::Cell>& row = matrix.cells.emplace_back();
    for (const CostMatrix::Size& to : matrix.sizes) {
      CostMatrix::Cell& cell = row.emplace_back();
      if (!to.leader) {
        cell.reason = to.shortage;
        continue;
      }
      const ChangeResult result =
          changes.plan(resize(changes.cluster_for(from.nodes), from.nodes, to.nodes), to.leader->layout);
      cell.reason = result.reason;
      if (const std::optional<PricedChange>& priced = result.priced)
        cell = {priced->time, priced->moving(), priced->total(), priced->move.bytes};
    }
  }
  return matrix;
}

}  // namespace elsim::reconfig
