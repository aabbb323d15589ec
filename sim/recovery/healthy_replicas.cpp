#include "sim/recovery/healthy_replicas.hpp"

#include <algorithm>
#include <numeric>

#include "sim/layout/shares.hpp"
#include "sim/recovery/equivalent_nodes.hpp"

namespace elsim::recovery {
namespace {

/// Whether `to` is `from` with fewer replicas and the same shards, and the workers fill whole nodes in order.
bool only_has_fewer_replicas(const Placement& from, const Layout& to) {
  const Layout& layout = from.layout();
  const auto shards_of = [](const Layout& of) { return sharding_of(of, 0, Part::dense).group; };
  return has_many_equal_replicas(from) && is_regular(to) && to.vacant.empty() &&
         to.options == layout.options && to.pipelines.front().stages == layout.pipelines.front().stages &&
         to.lanes() < layout.lanes() && shards_of(to) == shards_of(layout) &&
         layout.options.order == ParallelOptions{}.order &&
         layout.stage(0).tp % from.workload().cluster.gpus_per_node == 0;
}

/// Returns whether each replica has all of its nodes intact and among the candidates.
std::vector<bool> healthy_replicas(const RecoveryRequest& request) {
  const Placement& from = request.from->placement();
  std::vector<bool> is_healthy(from.pipelines(), true);
  const auto rule_out = [&](int node) { is_healthy[from.worker_on({node, 0})->pipeline] = false; };
  std::ranges::for_each(request.store.damage().gpus, rule_out);
  auto candidate = request.offer.candidates.begin();
  for (int node = 0; node < request.from->nodes(); ++node) {
    if (candidate != request.offer.candidates.end() && *candidate == node) {
      ++candidate;
    } else {
      rule_out(node);
    }
  }
  return is_healthy;
}

}  // namespace

std::optional<std::vector<int>> places_of_healthy_replicas(const RecoveryRequest& request) {
  const Placement& from = request.from->placement();
  if (request.scope != policy::Scope::group || !request.offer.places.empty() ||
      !only_has_fewer_replicas(from, request.to))
    return std::nullopt;
  const std::vector<bool> is_healthy = healthy_replicas(request);
  const int shards = sharding_of(request.to, 0, Part::dense).group;
  std::vector<int> kept(request.to.lanes());
  for (int replica = 0; replica < std::ssize(kept); ++replica) {
    int& old = kept[replica] = replica < shards ? replica : kept[replica - shards] + shards;
    while (old < from.pipelines() && !is_healthy[old]) old += shards;
    if (old >= from.pipelines()) return std::nullopt;
  }
  const int width = from.layout().stage(0).tp / from.workload().cluster.gpus_per_node;
  std::vector<int> places(kept.size() * from.stages() * width);
  for (auto place = places.begin(); const int stage : std::views::iota(0, from.stages())) {
    for (const int old : kept) {
      std::iota(place, place + width, (stage * from.pipelines() + old) * width);
      place += width;
    }
  }
  return places;
}

}  // namespace elsim::recovery
