#include "sim/transfer/matching.hpp"

#include <algorithm>
#include <deque>
#include <ranges>
#include <utility>

#include <lemon/capacity_scaling.h>
#include <lemon/static_graph.h>

namespace elsim::transfer {
namespace {

struct Arc {
  int from = 0;
  int to = 0;
  int capacity = 1;
  std::int64_t cost = 0;
  std::int64_t tie_cost = 0;
  int flow = 0;
};

/// Returns the cost of the cheapest path from each vertex, or 0 if that is less. The graph must have no
/// cycle.
std::vector<std::int64_t> cheapest_paths(const std::vector<Arc*>& arcs, std::size_t vertices,
                                         std::int64_t Arc::* price) {
  std::vector<std::int64_t> costs(vertices);
  for (bool improved = true; std::exchange(improved, false);) {
    for (const Arc* arc : arcs | std::views::reverse) {
      const std::int64_t cost = arc->*price + costs[arc->to];
      improved |= cost < std::exchange(costs[arc->from], std::min(costs[arc->from], cost));
    }
  }
  return costs;
}

/// Solves a minimum-cost flow problem by successive shortest paths, stores the result in each arc's `flow`,
/// and returns the vertex potentials. The arcs must be sorted by `from`. LEMON fills an array for every path,
/// which is much faster if it is inlined.
[[gnu::flatten]] std::vector<std::int64_t> cheapest_flow(const std::vector<Arc*>& arcs,
                                                         const std::vector<int>& supplies,
                                                         std::int64_t Arc::* price) {
  // With these potentials no cost is negative, and most members find their partner at once.
  std::vector<std::int64_t> potentials = cheapest_paths(arcs, supplies.size(), price);
  std::vector<std::pair<int, int>> ends;
  ends.reserve(arcs.size());
  for (const Arc* arc : arcs) ends.emplace_back(arc->from, arc->to);
  using Graph = lemon::StaticDigraph;
  Graph graph;
  graph.build(static_cast<int>(supplies.size()), ends.begin(), ends.end());
  Graph::ArcMap<std::int64_t> cost(graph);
  Graph::ArcMap<int> capacity(graph);
  Graph::NodeMap<int> supply(graph);
  for (int i = 0; i < std::ssize(arcs); ++i) {
    cost[Graph::arc(i)] = arcs[i]->*price + potentials[arcs[i]->to] - potentials[arcs[i]->from];
    capacity[Graph::arc(i)] = arcs[i]->capacity;
  }
  for (int i = 0; i < std::ssize(supplies); ++i) supply[Graph::node(i)] = supplies[i];

  lemon::CapacityScaling<Graph, int, std::int64_t> solver(graph);
  solver.costMap(cost).upperMap(capacity).supplyMap(supply).run(1);
  for (int i = 0; i < std::ssize(arcs); ++i) arcs[i]->flow = solver.flow(Graph::arc(i));
  for (int i = 0; i < std::ssize(supplies); ++i)
    potentials[i] = solver.potential(Graph::node(i)) - potentials[i];
  return potentials;
}

/// Finds a flow of minimum `cost`, and breaks ties by `tie_cost`. All minimum-cost flows agree on the arcs
/// whose reduced cost is not 0, so only the other arcs are solved again.
void cheapest_flow_with_ties(std::vector<Arc>& arcs, std::vector<int> supplies) {
  std::vector<Arc*> open;
  open.reserve(arcs.size());
  for (Arc& arc : arcs) open.push_back(&arc);
  const std::vector<std::int64_t> potentials = cheapest_flow(open, supplies, &Arc::cost);
  std::erase_if(open, [&](const Arc* arc) {
    if (arc->cost + potentials[arc->from] == potentials[arc->to]) return false;
    supplies[arc->from] -= arc->flow;
    supplies[arc->to] += arc->flow;
    return true;
  });
  cheapest_flow(open, supplies, &Arc::tie_cost);
}

/// The first vertex number of each part of the flow graph. The parts are, in order: the left members (from
/// 0), the right members, the left groups, the right groups and the sink.
struct Vertices {
  explicit Vertices(const MatchingProblem& problem)
      : right(static_cast<int>(problem.left_groups.size())),
        left_group(right + static_cast<int>(problem.right_groups.size())),
        right_group(left_group + std::ranges::max(problem.left_groups) + 1),
        sink(right_group + std::ranges::max(problem.right_groups) + 1) {}

  int right;
  int left_group;
  int right_group;
  int sink;
};

/// A crowd is the members of a group that have no individual pairs, if there are several. They are
/// interchangeable, so they need no vertices of their own, and the graph does not grow with the number of
/// replicas.
struct Crowds {
  Crowds(const std::vector<int>& groups, const std::vector<Pairing>& pairs, int Pairing::* side)
      : by_group(std::ranges::max(groups) + 1), has(groups.size()) {
    constexpr std::size_t fewest = 2;
    std::vector<bool> is_paired(groups.size());
    for (const Pairing& pair : pairs) is_paired[pair.*side] = true;
    for (int member = 0; member < std::ssize(groups); ++member) {
      if (!is_paired[member] && groups[member] >= 0) by_group[groups[member]].push_back(member);
    }
    for (std::deque<int>& members : by_group) {
      if (members.size() < fewest) members.clear();
      for (const int member : members) has[member] = true;
    }
  }

  std::vector<std::deque<int>> by_group;
  std::vector<bool> has;  // Whether each member is in a crowd.
};

/// Builds the flow graph. Each left member sends one unit to the sink, either through a right member or, if
/// it stays unmatched, directly.
std::vector<Arc> arcs_of(const MatchingProblem& problem, const Vertices& first, const Crowds& lefts,
                         const Crowds& rights) {
  std::vector<Arc> arcs;
  arcs.reserve(problem.members.size() + problem.groups.size() +
               2 * static_cast<std::size_t>(first.left_group));
  for (const auto& [left, right, weight] : problem.members)
    arcs.push_back({left, first.right + right, 1, -weight, std::int64_t{left - right} * (left - right)});
  for (const auto& [left, right, weight] : problem.groups)
    arcs.push_back({first.left_group + left, first.right_group + right, first.right, -weight});
  for (int left = 0; left < first.right; ++left) {
    if (lefts.has[left]) continue;
    arcs.push_back({left, first.sink});
    if (const int group = problem.left_groups[left]; group >= 0)
      arcs.push_back({left, first.left_group + group, 1, 0, left});
  }
  for (int right = 0; right < std::ssize(problem.right_groups); ++right) {
    if (rights.has[right]) continue;
    arcs.push_back({first.right + right, first.sink});
    if (const int group = problem.right_groups[right]; group >= 0)
      arcs.push_back({first.right_group + group, first.right + right, 1, 0, right});
  }
  for (int vertex = first.left_group; const Crowds* side : {&lefts, &rights}) {
    for (const std::deque<int>& crowd : side->by_group) {
      if (!crowd.empty())
        arcs.push_back(
            {vertex, first.sink, static_cast<int>(crowd.size()), 0, side == &rights ? crowd.front() : 0});
      ++vertex;
    }
  }
  std::ranges::sort(arcs, {}, [](const Arc& arc) { return std::pair(arc.from, arc.to); });
  return arcs;
}

}  // namespace

Matching best_matching(const MatchingProblem& problem) {
  Matching matching{std::vector(problem.left_groups.size(), -1)};
  if (problem.members.empty() && problem.groups.empty()) return matching;
  const Vertices first(problem);
  Crowds lefts(problem.left_groups, problem.members, &Pairing::left);
  const Crowds rights(problem.right_groups, problem.members, &Pairing::right);
  std::vector<Arc> arcs = arcs_of(problem, first, lefts, rights);
  std::vector<int> supplies(first.sink + 1);
  for (int left = 0; left < first.right; ++left)
    ++supplies[lefts.has[left] ? first.left_group + problem.left_groups[left] : left];
  supplies.back() = -first.right;
  cheapest_flow_with_ties(arcs, std::move(supplies));

  // The arcs are sorted in the order in which units of flow pass them, so one scan traces every unit. Each
  // group forwards its units first in, first out.
  std::vector<std::deque<int>> waiting = std::move(lefts.by_group);
  waiting.resize(first.sink - first.left_group);
  for (const Arc& arc : arcs) {
    matching.weight -= arc.cost * arc.flow;
    if (arc.to == first.sink && arc.from < first.right_group) continue;
    for (int unit = 0; unit < arc.flow; ++unit) {
      int left = arc.from;
      if (arc.from >= first.left_group) {
        left = waiting[arc.from - first.left_group].front();
        waiting[arc.from - first.left_group].pop_front();
      }
      if (arc.to == first.sink) {
        matching.right[left] = rights.by_group[arc.from - first.right_group][unit];
      } else if (arc.to >= first.left_group) {
        waiting[arc.to - first.left_group].push_back(left);
      } else {
        matching.right[left] = arc.to - first.right;
      }
    }
  }
  return matching;
}

}  // namespace elsim::transfer
