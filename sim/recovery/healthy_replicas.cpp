#include "sim/recovery/healthy_replicas.hpp"

#include <algorithm>
#include <set>

#include "sim/layout/shares.hpp"
#include "sim/recovery/equivalent_nodes.hpp"

namespace elsim::recovery {
namespace {

/// Returns the replicas with a node that is damaged or not among the candidates, which must ascend.
std::set<int> unhealthy_replicas(const RecoveryRequest& request) {
  std::set<int> replicas;
  const auto rule_out = [&](int node) {
    replicas.insert(request.from->placement().worker_on({node, 0})->pipeline);
  };
  std::ranges::for_each(request.store.damage().gpus, rule_out);
  std::ranges::for_each(request.offer.candidates.missing_below(request.from->nodes()), rule_out);
  return replicas;
}

/// Returns the first `count` healthy replicas in an order in which each has the shard of its place, if there
/// are enough.
std::optional<NumberRuns> replicas_to_keep(int count, int all, int shards, const std::set<int>& unhealthy) {
  std::vector<int> skipped(shards);  // For each shard, how far its replicas have to move up so far.
  NumberRuns kept;
  while (kept.size() < count) {
    int& skip = skipped[kept.size() % shards];
    while (unhealthy.contains(kept.size() + skip)) skip += shards;
    const int first = kept.size() + skip;
    // While all shards move up equally far, the replicas before the next unhealthy one are one run.
    const auto next = unhealthy.lower_bound(first);
    const int end = std::ranges::count(skipped, skip) < shards
                        ? first + 1
                        : std::min(next == unhealthy.end() ? all : *next, count + skip);
    if (first >= all) return std::nullopt;
    kept.append({first, end});
  }
  return kept;
}

}  // namespace

/// The layouts must have the same shards, and workers that fill whole nodes in order.
bool leaves_replicas_out(const RecoveryRequest& request) {
  const Placement& from = request.from->placement();
  const Layout& layout = from.layout();
  const Layout& to = request.to;
  const auto shards_of = [](const Layout& of) { return sharding_of(of, 0, Part::dense).group; };
  return request.scope == policy::Scope::group && request.offer.places.empty() &&
         has_many_equal_replicas(from) && is_regular(to) && to.vacant.empty() &&
         to.options == layout.options && to.pipelines.front().stages == layout.pipelines.front().stages &&
         to.lanes() < layout.lanes() && shards_of(to) == shards_of(layout) &&
         layout.options.order == ParallelOptions{}.order &&
         layout.stage(0).tp % from.workload().cluster.gpus_per_node == 0;
}

std::optional<NumberRuns> places_of_healthy_replicas(const RecoveryRequest& request) {
  if (!leaves_replicas_out(request)) return std::nullopt;
  const Placement& from = request.from->placement();
  const std::optional<NumberRuns> kept =
      replicas_to_keep(request.to.lanes(), from.pipelines(), sharding_of(request.to, 0, Part::dense).group,
                       unhealthy_replicas(request));
  if (!kept) return std::nullopt;
  const int width = from.layout().stage(0).tp / from.workload().cluster.gpus_per_node;
  NumberRuns places;
  for (int stage = 0; stage < from.stages(); ++stage) {
    const int before = stage * from.pipelines();
    for (const auto [first, end] : kept->runs())
      places.append({(before + first) * width, (before + end) * width});
  }
  return places;
}

}  // namespace elsim::recovery
