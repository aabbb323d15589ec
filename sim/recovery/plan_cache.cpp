#include "sim/recovery/plan_cache.hpp"

#include <numeric>

#include "sim/recovery/exchange.hpp"
#include "sim/recovery/healthy_replicas.hpp"

namespace elsim::recovery {

std::vector<int> PlanCache::racks_of(const std::vector<int>& nodes) const {
  return is_rack_aware() ? workload().cluster.racks_of(nodes) : std::vector<int>();
}

const Configuration& PlanCache::configuration(const Layout& layout, const std::vector<int>& racks,
                                              int variant) {
  const std::vector<int> numbered = in_order_of_appearance(racks);
  std::tuple key(layout, numbered, variant);
  if (const auto known = configurations_.find(key); known != configurations_.end()) {
    known->second.last_used = periods_;
    return known->second;
  }
  const bool placement_matters = workload().cluster.racks.placement_matters() && !racks.empty();
  const Placement placement =
      placement_matters ? Placement(workload(), layout, numbered) : planner::place_in_racks(spec(), layout);
  const std::vector<int> apart = placement_matters ? std::vector<int>() : numbered;
  const Configuration& made =
      configurations_.try_emplace(std::move(key), *step_cache_, *policy_, placement, apart, variant)
          .first->second;
  made.last_used = periods_;
  return made;
}

RecoveryPlan PlanCache::plan(RecoveryRequest request, bool equal_speeds) {
  // Replicas can drop out in too many ways to remember, and such plans would crowd out the ones that recur.
  if (leaves_replicas_out(request)) return plan_recovery(*this, request, Itemize::no);
  // The request is stripped of all that cannot matter, so that the cache has most likely met it before.
  const std::vector<state::Version> versions = request.store.versions();
  std::vector<state::Version> ranks(versions.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  request.store = request.store.relabelled(versions, ranks);
  if (!request.reads_gpus() && !request.store.can_save()) request.store.destroy(state::Tier::gpu);
  const bool symmetric = equal_speeds && request.offer.in_place() && request.offer.racks.empty() &&
                         request.variant == request.from->variant;
  const std::vector<int> damaged = symmetric ? request.store.movable_damage() : std::vector<int>();
  const std::vector<int> lowest =
      damaged.empty() ? damaged : request.from->equivalent_nodes().lowest(damaged);
  if (lowest != damaged) request.store = request.store.with_damage_moved(damaged, lowest);

  const std::optional<Exchange> exchange = equal_speeds ? Exchange::of(request) : std::nullopt;
  if (exchange) request = exchange->applied_to(std::move(request));

  RecoveryPlan plan = remembered(request);
  if (exchange) exchange->undo_in(plan);
  plan.restore.version = versions[plan.restore.version];
  plan.after = plan.after.relabelled(ranks, versions);
  if (lowest != damaged) plan.after = plan.after.with_damage_moved(lowest, damaged);
  return plan;
}

const RecoveryPlan& PlanCache::remembered(const RecoveryRequest& request) {
  if (const auto known = plans_.find(request); known != plans_.end()) return known->second;
  // A long study keeps meeting new recoveries, and a plan can be as large as the job, so the cache is
  // bounded.
  constexpr std::size_t most_nodes_remembered = 8'000'000;
  constexpr std::size_t least_size = 256;
  if (nodes_in_plans_ > most_nodes_remembered) {
    plans_.clear();
    nodes_in_plans_ = 0;
  }
  const RecoveryPlan& plan =
      plans_.emplace(request, plan_recovery(*this, request, Itemize::no)).first->second;

  nodes_in_plans_ += least_size + std::max({plan.after.renumbered_nodes(), plan.places.runs().size(),
                                            request.offer.places.size(), request.offer.racks.size()});
  return plan;
}

void PlanCache::train_in(const Configuration& configuration) {
  configuration.last_used = ++periods_;
  step_cache_->note_use(*configuration.bare_steps);
  step_cache_->note_use(*configuration.steps);
  const Cluster& cluster = workload().cluster;
  while (configurations_.size() > planner::most_placements(cluster.nodes * cluster.gpus_per_node)) {
    const auto oldest = std::ranges::min_element(configurations_, {},
                                                 [](const auto& entry) { return entry.second.last_used; });
    std::erase_if(plans_, [&](const auto& entry) {
      return entry.first.from == &oldest->second || entry.second.to == &oldest->second;
    });
    configurations_.erase(oldest);
  }
  step_cache_->trim();
}

}  // namespace elsim::recovery
