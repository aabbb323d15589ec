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

ChangeReport report_change(Changer& changer, const NodeChange& change, const std::optional<Layout>& target) {
  ChangeReport report{changer.policy().name, change, changer.outlook(change, target)};
  const Outlook& outlook = report.outlook;
  if (outlook.from && outlook.to && outlook.passage)
    report.appraisal = changer.appraise(change, *outlook.from, *outlook.to, *outlook.passage);
  return report;
}

std::optional<std::string> obstacle_to(const Outlook& outlook, const Model& model) {
  if (outlook.recoverable() || !outlook.to) return outlook.reason;
  const std::string cause = outlook.lost ? fmt::format("live memory lacks the {} within {}",
                                                       outlook.weights_survive ? "optimizer state" : "state",
                                                       output::name_of(*outlook.lost, model))
                                         : "the policy does not recover from live memory";
  return outlook.reason ? cause + "; " + *outlook.reason : cause;
}

CostMatrix report_matrix(Changer& changer, const std::vector<int>& sizes) {
  CostMatrix matrix{changer.policy().name};
  for (const int nodes : sizes) {
    const planner::Ranking ranking = changer.layout_on(nodes);
    CostMatrix::Size& size =
        matrix.sizes.emplace_back(CostMatrix::Size{nodes, std::nullopt, ranking.shortage});
    if (!ranking.leaders.empty())
      size.leader = {ranking.leaders.front().layout, changer.step(ranking.leaders.front().layout)};
  }
  for (const CostMatrix::Size& from : matrix.sizes) {
    std::vector<CostMatrix::Cell>& row = matrix.cells.emplace_back();
    for (const CostMatrix::Size& to : matrix.sizes) {
      CostMatrix::Cell& cell = row.emplace_back();
      if (!to.leader) {
        cell.reason = to.shortage;
        continue;
      }
      const Outlook outlook =
          changer.outlook(resize(changer.cluster_for(from.nodes), from.nodes, to.nodes), to.leader->layout);
      cell.reason = outlook.reason;
      if (const std::optional<Passage>& passage = outlook.passage)
        cell = {passage->time, passage->moving(), passage->total(), passage->move.bytes};
    }
  }
  return matrix;
}

}  // namespace elsim::reconfig
