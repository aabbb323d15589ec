#include "analysis/reconfig/change_report.hpp"

#include <fmt/format.h>

#include "analysis/output/words.hpp"

namespace elsim::reconfig {

Volumes::Volumes(const transfer::Move& move) {
  for (const auto& [slice, from, to, bytes, relay, hops] : move.plan.transfers) {
    from_own_gpus += bytes * static_cast<double>(move.plan.relays[relay].size());
    by_nodes[{from.node, to.node}] += bytes;
    if (from.node != to.node) {
      entering[static_cast<std::size_t>(slice.kind)][holder_at(from)] += bytes;
    } else {
      (from.is_gpu() ? from_own_gpus : from_own_host) += bytes;
    }
  }
  for (std::size_t kind = 0; kind < state_words.size(); ++kind) {
    for (std::size_t holder = 0; holder < holder_words.size(); ++holder) {
      by_state[kind] += entering[kind][holder];
      by_holder[holder] += entering[kind][holder];
    }
  }
  for (const auto& [nodes, bytes] : by_nodes) {
    if (nodes.first != nodes.second && (!busiest_pair || bytes > by_nodes.at(*busiest_pair) * (1 + 1e-9)))
      busiest_pair = nodes;
  }
}

std::vector<RankVolume> rank_volumes(const Cluster& cluster, const NodeChange& change,
                                     const PricedChange& priced, int ranks) {
  const int per_node = cluster.gpus_per_node;
  std::vector<RankVolume> all(static_cast<std::size_t>(change.nodes + change.added) * per_node);
  const auto at = [&](Place gpu) -> RankVolume& { return all[rank_of(cluster, gpu)]; };
  for (int rank = 0; rank < ranks; ++rank)
    at(change.gpus.empty() ? Place{priced.nodes[rank / per_node], rank % per_node} : change.gpus[rank])
        .new_rank = rank;
  std::map<std::pair<Place, Place>, Bytes> by_pair;
  for (const transfer::TransferPlan* plan : {&priced.move.staging.parking, &priced.move.plan}) {
    for (const transfer::Transfer& each : plan->transfers) {
      by_pair[{each.from, each.to}] += each.bytes;
      for (const int gpu : plan->relays[each.relay]) by_pair[{each.to, {each.to.node, gpu}}] += each.bytes;
    }
  }
  for (const auto& [pair, bytes] : by_pair) {
    if (pair.second.is_gpu()) at(pair.second).received += bytes;
    if (!pair.first.is_gpu()) continue;
    at(pair.first).sent += bytes;
    at(pair.first).largest_send = std::max(at(pair.first).largest_send, bytes);
  }
  return all;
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
  std::string cause = "the policy does not recover from live memory";
  if (result.restore.lost) {
    cause = fmt::format("live memory lacks the {} within {}",
                        result.restore.weights_survive ? "optimizer state" : "state",
                        output::name_of(*result.restore.lost, model));
  }
  return result.reason ? cause + "; " + *result.reason : cause;
}

CostMatrix report_matrix(ChangePlanner& changes, const std::vector<int>& sizes) {
  CostMatrix matrix{changes.policy().name};
  for (const int nodes : sizes) {
    const planner::Ranking ranking = changes.layout_on(nodes);
    matrix.sizes.push_back({nodes, std::nullopt, ranking.shortage});
    if (ranking.leaders.empty()) continue;
    const Layout& layout = ranking.leaders.front().layout;
    matrix.sizes.back().leader = {layout, changes.step(layout)};
  }
  for (const CostMatrix::Size& from : matrix.sizes) {
    std::vector<CostMatrix::Cell>& row = matrix.cells.emplace_back();
    for (const CostMatrix::Size& to : matrix.sizes) {
      CostMatrix::Cell& cell = row.emplace_back();
      cell.reason = to.shortage;
      if (!to.leader) continue;
      const ChangeResult result = changes.plan(resize(changes.cluster_for(from.nodes), from.nodes, to.nodes),
                                               to.leader->layout, recovery::Itemize::no);
      cell.reason = result.reason;
      if (const std::optional<PricedChange>& priced = result.priced)
        cell = {priced->time, priced->moving(), priced->total(), priced->move.bytes};
    }
  }
  return matrix;
}

}  // namespace elsim::reconfig
