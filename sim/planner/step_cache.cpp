#include "sim/planner/step_cache.hpp"

#include <utility>

#include "sim/base/lists.hpp"
#include "sim/layout/tp_symmetry.hpp"
#include "sim/planner/layout_evaluator.hpp"

namespace elsim::planner {

Placement place_in_racks(const JobSpec& spec, const Layout& layout) {
  const Workload& workload = spec.workload;
  Placement packed(workload, layout);
  const Racks& racks = workload.cluster.racks;
  if (!spec.layout || !racks.have_links()) return packed;
  const Layout& stated = *spec.layout;
  const bool fewer = layout.pipelines.size() == 1 && stated.pipelines.size() == 1 && layout != stated &&
                     layout.pipelines[0].stages == stated.pipelines[0].stages &&
                     layout.pipelines[0].count <= stated.pipelines[0].count &&
                     layout.options.cp == stated.options.cp;
  if (!fewer) return packed;
  const Placement full(workload, stated);
  std::vector<int> kept = packed.fabric().racks();
  for (const Worker& worker : packed.workers()) {
    if (worker.absent()) continue;
    const Worker& before = full.worker(worker.replica, worker.stage);
    for (std::size_t rank = 0; rank < worker.gpus.size(); ++rank) {
      if (worker.gpus[rank].gpu == 0)
        kept[worker.gpus[rank].node] = full.fabric().rack(before.gpus[rank].node);
    }
  }
  return {workload, layout, in_order_of_appearance(std::move(kept))};
}

std::shared_ptr<StepSimulator> StepCache::shared_simulator(const Placement& placement,
                                                           const ReplicationPlan& replication) {
  // The holders of snapshots matter only if they are not alike for all twins.
  const bool is_bare =
      replication.copies.empty() ||
      (replication.takes_snapshots() && twin_gpus(placement, replication) == twin_gpus(placement, {}));
  std::tuple key(placement.layout(), placement.fabric().racks(), is_bare ? ReplicationPlan{} : replication);
  std::get<ReplicationPlan>(key).every_steps = 0;
  auto& [stored, entry] = *simulators_.try_emplace(std::move(key)).first;
  entry.asked_at = ++requests_;
  if (!entry.simulator)
    entry.simulator =
        std::make_shared<StepSimulator>(placement, std::get<ReplicationPlan>(stored), fidelity_);
  return entry.simulator;
}

const SendCycle& StepCache::send_cycle(StepSimulator& simulator, const InFlight& snapshot, int every_steps) {
  auto& cycles = cycles_[&simulator];
  const std::pair key(snapshot.transfer, every_steps);
  if (const auto known = cycles.find(key); known != cycles.end()) return known->second;
  note_use(simulator);
  return cycles[key] = elsim::send_cycle(simulator, snapshot, every_steps);
}

const SendCycle& StepCache::send_cycle(const Placement& placement, const ReplicationPlan& replication) {
  StepSimulator& steps = simulator(placement, replication);
  return send_cycle(steps, begin_snapshot(steps, replication), replication.every_steps);
}

void StepCache::note_use(StepSimulator& simulator) {
  constexpr std::size_t fewest_kept = 4;
  constexpr std::size_t most_kept = 16;
  constexpr std::size_t largest = 300'000;
  std::erase(with_graphs_, &simulator);
  with_graphs_.push_back(&simulator);
  if (with_graphs_.size() <= fewest_kept) return;
  std::size_t size = sum_of(with_graphs_, [](StepSimulator* each) { return each->graphs().size(); });
  while (with_graphs_.size() > (size > largest ? fewest_kept : most_kept)) {
    size -= with_graphs_.front()->graphs().size();
    with_graphs_.front()->graphs().clear();
    with_graphs_.pop_front();
  }
}

void StepCache::trim() {
  const Cluster& cluster = spec_->workload.cluster;
  // A placement has one simulator with the policy's copies, and one without.
  const std::size_t most = 2 * most_placements(cluster.nodes * cluster.gpus_per_node);
  while (simulators_.size() > most) {
    const auto oldest = std::ranges::min_element(simulators_, {}, [](const auto& entry) {
      return std::pair(entry.second.simulator.use_count() > 1, entry.second.asked_at);
    });
    if (oldest->second.simulator.use_count() > 1) return;
    cycles_.erase(oldest->second.simulator.get());
    std::erase(with_graphs_, oldest->second.simulator.get());
    simulators_.erase(oldest);
  }
}

const std::optional<Layout>& StepCache::reference_layout() {
  if (!std::exchange(searched_, true)) reference_layout_ = LayoutEvaluator(*this, nullptr).first_layout();
  return reference_layout_;
}

Time StepCache::reference_step() {
  const std::optional<Layout>& layout = reference_layout();
  return layout ? simulator(Placement(spec_->workload, *layout), {}).step().duration : never;
}

}  // namespace elsim::planner
