#include "sim/job/strategy.hpp"

#include <fmt/format.h>

#include "sim/reconfig/search.hpp"
#include "sim/step/steady_state.hpp"

namespace elsim {

Strategy::Strategy(Catalog& catalog, const Policy& policy)
    : catalog_(&catalog),
      policy_(&policy),
      workload_(&catalog.spec().workload),
      searched_(new_search_memory(*workload_, catalog.spec().conventions)),
      first_(catalog.spec().layout) {
  if (!first_) first_ = fastest(workload_->cluster.nodes);
}

std::optional<std::string> Strategy::obstacle() {
  if (first_ && fits(*first_)) return std::nullopt;
  if (first_) return memory_shortage(workload_->cluster, memory(*first_));
  return fmt::format("no layout fits the memory of {} GPUs",
                     workload_->cluster.nodes * workload_->cluster.gpus_per_node);
}

std::vector<Memory> Strategy::memory(const Layout& layout) const {
  const Placement placement(*workload_, layout);
  return memory_by_stage(placement, policy_->protect(placement),
                         policy_->checkpointing->saving().through_host());
}

bool Strategy::fits_within(const Layout& layout, Bytes room) {
  const auto [entry, added] = peaks_.try_emplace(layout);
  if (added && !object_to(*workload_, layout)) {
    const std::vector<Memory> stages = memory(layout);
    if (!memory_shortage(workload_->cluster, stages)) entry->second = peak_of(stages);
  }
  return entry->second && entry->second <= room;
}

std::vector<std::string> Strategy::warnings() {
  const JobSpec& spec = catalog_->spec();
  const auto harms = [](const ScriptedEvent& event) {
    return event.kind == ScriptedEvent::Kind::fail || event.kind == ScriptedEvent::Kind::crash;
  };
  const bool fails = !spec.faults.empty() || spec.trace || std::ranges::any_of(spec.events, harms);
  if (!first_ || !fails || !policy_->redundancy->traits().uses_peers) return {};
  if (nodes_of(*workload_, *first_) == 1)
    return {"the job runs on one node, so nothing of it survives that node's failure in memory"};
  const Placement placement(*workload_, *first_);
  const Protection protection = policy_->protect(placement);
  if (!protection.copies.empty()) return {};
  Ledger ledger(*workload_, share_live(placement), share({}));
  ledger.lose(0);
  const Fallback recovery = ledger.fall_back(protection);
  if (recovery.in_memory()) return {};
  return {recovery.weights_survive
              ? "ZeRO leaves no second copy of the optimizer's state on another node, so failures fall back "
                "to the checkpoint; use zero: 0, a shard_group or a redundancy that keeps copies"
              : "no dp peer on another node has the same weights, so failures fall back to the checkpoint"};
}

Seconds Strategy::step_time(const Layout& layout) {
  const auto [entry, added] = step_times_.try_emplace(layout);
  if (!added) return entry->second;
  const Placement placement = place_in_racks(catalog_->spec(), layout);
  return entry->second = cycle_of(catalog_->simulator(placement, policy_->protect(placement))).per_step();
}

const SendCycle& Strategy::cycle_of(StepSimulator& steps) {
  const auto [entry, added] = cycles_.try_emplace(&steps);
  if (!added) return entry->second;
  entry->second = elsim::send_cycle(steps);
  steps.rest();
  return entry->second;
}

SearchSpace Strategy::space(int nodes) const {
  const JobSpec& spec = catalog_->spec();
  SearchSpace space = space_within(nodes, spec.conventions, spec.any_zero);
  space.protect = [this](const Placement& placement) { return policy_->protect(placement); };
  space.stages_checkpoints = policy_->checkpointing->saving().through_host();
  space.memory = searched_;
  return space;
}

Trial Strategy::trial() {
  return [this](const Layout& layout, Bytes room) {
    return fits_within(layout, room) ? std::optional(step_time(layout)) : std::nullopt;
  };
}

const std::optional<Layout>& Strategy::fastest(int nodes) {
  const auto [entry, added] = fastest_.try_emplace(nodes);
  if (added) entry->second = fastest_layout(*workload_, space(nodes), trial());
  return entry->second;
}

const std::vector<Layout>& Strategy::nearby(int nodes, const Layout& layout) {
  const auto [entry, added] = nearby_.try_emplace({nodes, layout});
  if (added && layout.pipelines.size() == 1) {
    for (Leader& leader : layouts_near(*workload_, space(nodes), layout, trial()))
      entry->second.push_back(std::move(leader.layout));
  }
  return entry->second;
}

bool Strategy::minds_racks() const {
  return workload_->cluster.racks.scatter() || policy_->redundancy->traits().follows_racks;
}

const Configuration& Strategy::configuration(const Layout& layout, const std::vector<int>& racks) {
  std::pair key(layout, in_order_of_appearance(racks));
  if (const auto known = configurations_.find(key); known != configurations_.end()) return known->second;
  const bool scatter = workload_->cluster.racks.scatter() && !racks.empty();
  const Placement placement =
      scatter ? Placement(*workload_, layout, key.second) : place_in_racks(catalog_->spec(), layout);
  const std::vector<int> apart = scatter ? std::vector<int>() : key.second;
  return configurations_.try_emplace(std::move(key), *catalog_, *policy_, placement, apart).first->second;
}

const Change& Strategy::change(const ChangeRequest& request) {
  auto known = changes_.find(request);
  if (known != changes_.end()) return known->second;
  // A long study meets ever new changes, and each is as large as the job.
  constexpr std::size_t most_nodes_remembered = 8'000'000;
  constexpr std::size_t least_size = 64;
  if (changes_.size() * (least_size + request.from->first_alike.size()) > most_nodes_remembered)
    changes_.clear();
  return changes_.emplace(request, work_out(*this, request)).first->second;
}

}  // namespace elsim
