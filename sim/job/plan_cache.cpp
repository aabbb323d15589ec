#include "sim/job/plan_cache.hpp"

#include <fmt/format.h>

#include "sim/planner/search.hpp"
#include "sim/step/steady_state.hpp"

namespace elsim::job {

PlanCache::PlanCache(planner::StepCache& step_cache, const policy::Policy& policy)
    : step_cache_(&step_cache),
      policy_(&policy),
      workload_(&step_cache.spec().workload),
      searched_(planner::new_search_cache(*workload_, step_cache.spec().options)),
      first_(step_cache.spec().layout) {
  if (!first_) first_ = fastest(workload_->cluster.nodes);
}

std::optional<std::string> PlanCache::obstacle() {
  if (first_ && fits(*first_)) return std::nullopt;
  if (first_) return memory_shortage(workload_->cluster, memory(*first_));
  return fmt::format("no layout fits the memory of {} GPUs",
                     workload_->cluster.nodes * workload_->cluster.gpus_per_node);
}

std::vector<Memory> PlanCache::memory(const Layout& layout) const {
  const Placement placement(*workload_, layout);
  return memory_by_stage(placement, policy_->replicate(placement),
                         policy_->checkpointing->saving().through_host());
}

bool PlanCache::fits_within(const Layout& layout, Bytes room) {
  const auto [entry, added] = peaks_.try_emplace(layout);
  if (added && !layout_error(*workload_, layout)) {
    const std::vector<Memory> stages = memory(layout);
    if (!memory_shortage(workload_->cluster, stages)) entry->second = peak_of(stages);
  }
  return entry->second && entry->second <= room;
}

std::vector<std::string> PlanCache::warnings() {
  const planner::JobSpec& spec = step_cache_->spec();
  const auto harms = [](const faults::ScriptedEvent& event) {
    return event.kind == faults::ScriptedEvent::Kind::fail ||
           event.kind == faults::ScriptedEvent::Kind::crash;
  };
  const bool fails = !spec.faults.empty() || spec.trace || std::ranges::any_of(spec.events, harms);
  if (!first_ || !fails || !policy_->redundancy->traits().uses_peers) return {};
  if (nodes_of(*workload_, *first_) == 1)
    return {"the job runs on one node, so nothing of it survives that node's failure in memory"};
  const Placement placement(*workload_, *first_);
  const ReplicationPlan replication = policy_->replicate(placement);
  if (!replication.copies.empty()) return {};
  state::StateStore store(*workload_, state::share_live(placement), state::share({}));
  store.lose(0);
  const state::RestorePoint recovery = store.fall_back(replication);
  if (recovery.in_memory()) return {};
  return {recovery.weights_survive
              ? "ZeRO leaves no second copy of the optimizer's state on another node, so failures fall back "
                "to the checkpoint; use zero: 0, a shard_group or a redundancy that keeps copies"
              : "no dp peer on another node has the same weights, so failures fall back to the checkpoint"};
}

Seconds PlanCache::step_time(const Layout& layout) {
  const auto [entry, added] = step_times_.try_emplace(layout);
  if (!added) return entry->second;
  const Placement placement = planner::place_in_racks(step_cache_->spec(), layout);
  return entry->second =
             cycle_of(step_cache_->simulator(placement, policy_->replicate(placement))).per_step();
}

const SendCycle& PlanCache::cycle_of(StepSimulator& steps) {
  const auto [entry, added] = cycles_.try_emplace(&steps);
  if (!added) return entry->second;
  entry->second = elsim::send_cycle(steps);
  steps.release_graph();
  return entry->second;
}

planner::SearchSpace PlanCache::space(int nodes) const {
  const planner::JobSpec& spec = step_cache_->spec();
  planner::SearchSpace space = planner::space_within(nodes, spec.options, spec.any_zero);
  space.replicate = [this](const Placement& placement) { return policy_->replicate(placement); };
  space.stages_checkpoints = policy_->checkpointing->saving().through_host();
  space.memory = searched_;
  return space;
}

planner::Trial PlanCache::trial() {
  return [this](const Layout& layout, Bytes room) {
    return fits_within(layout, room) ? std::optional(step_time(layout)) : std::nullopt;
  };
}

const std::optional<Layout>& PlanCache::fastest(int nodes) {
  const auto [entry, added] = fastest_.try_emplace(nodes);
  if (added) entry->second = planner::fastest_layout(*workload_, space(nodes), trial());
  return entry->second;
}

const std::vector<Layout>& PlanCache::nearby(int nodes, const Layout& layout) {
  const auto [entry, added] = nearby_.try_emplace({nodes, layout});
  if (added && layout.pipelines.size() == 1) {
    for (planner::RankedLayout& leader : planner::layouts_near(*workload_, space(nodes), layout, trial()))
      entry->second.push_back(std::move(leader.layout));
  }
  return entry->second;
}

bool PlanCache::is_rack_aware() const {
  return workload_->cluster.racks.scatter() || policy_->redundancy->traits().follows_racks;
}

const Configuration& PlanCache::configuration(const Layout& layout, const std::vector<int>& racks) {
  std::pair key(layout, in_order_of_appearance(racks));
  if (const auto known = configurations_.find(key); known != configurations_.end()) return known->second;
  const bool scatter = workload_->cluster.racks.scatter() && !racks.empty();
  const Placement placement = scatter ? Placement(*workload_, layout, key.second)
                                      : planner::place_in_racks(step_cache_->spec(), layout);
  const std::vector<int> apart = scatter ? std::vector<int>() : key.second;
  return configurations_.try_emplace(std::move(key), *step_cache_, *policy_, placement, apart).first->second;
}

const Change& PlanCache::change(const ChangeRequest& request) {
  auto known = changes_.find(request);
  if (known != changes_.end()) return known->second;
  // A long study meets ever new changes, and each is as large as the job.
  constexpr std::size_t most_nodes_remembered = 8'000'000;
  constexpr std::size_t least_size = 64;
  if (changes_.size() * (least_size + request.from->first_alike.size()) > most_nodes_remembered)
    changes_.clear();
  return changes_.emplace(request, work_out(*this, request)).first->second;
}

}  // namespace elsim::job
