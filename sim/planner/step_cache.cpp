#include "sim/planner/step_cache.hpp"

#include <utility>

#include "sim/planner/layout_evaluator.hpp"

namespace elsim::planner {

Placement place_in_racks(const JobSpec& spec, const Layout& layout) {
  const Workload& workload = spec.workload;
  Placement packed(workload, layout);
  const Racks& racks = workload.cluster.racks;
  if (!spec.layout || (!racks.nvlink && racks.oversubscription == 1)) return packed;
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

StepSimulator& StepCache::simulator(const Placement& placement, const ReplicationPlan& replication) {
  // Without copies, steps are the same under every replication plan.
  const ReplicationPlan& sent = replication.copies.empty() ? ReplicationPlan{} : replication;
  std::tuple key(placement.layout(), placement.fabric().racks(), sent);
  return simulators_.try_emplace(std::move(key), placement, sent, fidelity_).first->second;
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
