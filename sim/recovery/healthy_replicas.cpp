#include "sim/recovery/healthy_replicas.hpp"

#include <algorithm>
#include <numeric>

#include "sim/layout/shares.hpp"
#include "sim/recovery/equivalent_nodes.hpp"

namespace elsim::recovery {
namespace {

/// Returns whether each replica has all of its nodes intact and among the candidates.
std::vector<bool> healthy_replicas(const RecoveryRequest& request) {
  const Placement& from = request.from->placement();
  std::vector<bool> is_healthy(from.pipelines(), true);
  const auto rule_out = [&](int node) { is_healthy[from.worker_on({node, 0})->pipeline] = false; };
  std::ranges::for_each(request.store.damage().gpus, rule_out);
  // The candidates ascend, so a binary search finds the end of each run of consecutive ones.
  std::span<const int> rest = request.offer.candidates;
  for (int node = 0; node < request.from->nodes(); ++node) {
    const auto in_run = [&](const int& each) { return each - node == &each - rest.data(); };
    const auto run = std::ranges::partition_point(rest, in_run) - rest.begin();
    rest = rest.subspan(run);
    node += static_cast<int>(run);
    if (node < request.from->nodes()) rule_out(node);
  }
  return is_healthy;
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

std::optional<std::vector<int>> places_of_healthy_replicas(const RecoveryRequest& request) {
  if (!leaves_replicas_out(request)) return std::nullopt;
  const Placement& from = request.from->placement();
  const std::vector<bool> is_healthy = healthy_replicas(request);
  const int shards = sharding_of(request.to, 0, Part::dense).group;
  std::vector<int> kept(request.to.lanes());
  for (int replica = 0; replica < std::ssize(kept); ++replica) {
    int& old = kept[replica] = replica < shards ? replica : kept[replica - shards] + shards;
    while (old < from.pipelines() && !is_healthy[old]) old += shards;
    if (old >= from.pipelines()) return std::nullopt;
  }
  const int width = from.layout().stage(0).tp / from.workload().cluster.gpus_per_node;
  std::vector<int> places;
  places.reserve(kept.size() * from.stages() * width);
  for (const int old : kept) {
    for (int node = old * width; node < (old + 1) * width; ++node) places.push_back(node);
  }
  // Each stage has the same nodes as the one before it, shifted by the nodes of a stage.
  const std::size_t per_stage = places.size();
  const int shift = from.pipelines() * width;
  places.resize(per_stage * from.stages());
  for (std::size_t place = per_stage; place < places.size(); ++place)
    places[place] = places[place - per_stage] + shift;
  return places;
}

}  // namespace elsim::recovery
