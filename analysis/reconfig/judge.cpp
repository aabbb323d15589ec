#include "analysis/reconfig/judge.hpp"

#include <algorithm>

#include "sim/job/catalog.hpp"
#include "sim/scenario/limits.hpp"
#include "sim/step/steady_state.hpp"

namespace elsim {

Protection Judge::protect(const Placement& placement) const {
  return policy_ == nullptr ? Protection{} : policy_->protect(placement);
}

bool Judge::stages_checkpoints() const {
  return policy_ != nullptr && policy_->checkpointing->saving().through_host();
}

Judge::Finding& Judge::finding(const Layout& layout) {
  const auto [entry, added] = findings_.try_emplace(layout);
  if (added) {
    const Placement placement(*workload_, layout);
    const std::vector<Memory> stages = memory_by_stage(placement, protect(placement), stages_checkpoints());
    entry->second = {memory_shortage(workload_->cluster, stages), peak_of(stages)};
  }
  return entry->second;
}

Seconds Judge::step(const Layout& layout) {
  std::optional<Seconds>& time = finding(layout).step;
  if (!time) time = step(spec_ != nullptr ? place_in_racks(*spec_, layout) : Placement(*workload_, layout));
  return *time;
}

Seconds Judge::step(const Layout& layout, const std::vector<int>& racks) const {
  return step(Placement(*workload_, layout, racks));
}

Seconds Judge::step(const Placement& placement) const {
  StepSimulator simulator(placement, protect(placement), Fidelity::jump);
  return checked_step(send_cycle(simulator).per_step());
}

Ranking Judge::rank(SearchSpace space) {
  space.protect = [this](const Placement& placement) { return protect(placement); };
  space.stages_checkpoints = stages_checkpoints();
  return rank_layouts(*workload_, space, [this](const Layout& layout, Bytes room) {
    return shortage(layout) || peak(layout) > room ? std::nullopt : std::optional(step(layout));
  });
}

}  // namespace elsim
