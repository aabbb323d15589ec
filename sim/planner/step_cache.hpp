#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "sim/planner/job_spec.hpp"
#include "sim/planner/search.hpp"
#include "sim/step/steady_state.hpp"
#include "sim/step/step_simulator.hpp"
#include "sim/transfer/move_cache.hpp"

namespace elsim::planner {

/// Places a layout in the racks as the job would fill them. If it is the stated layout with fewer replicas,
/// each worker keeps the rack that it has in the stated one.
Placement place_in_racks(const JobSpec& spec, const Layout& layout);

/// Returns how many placements of that many GPUs a cache may keep. Each takes about half a kilobyte for each
/// GPU.
inline std::size_t most_placements(int gpus) { return std::max(400'000 / gpus, 12); }

/// The step simulators, layout searches and moves of one scenario, shared by its policies and runs. The
/// simulators are keyed on the layout, its racks and its copies, and never on which nodes take part.
class StepCache {
 public:
  /// The spec must outlive the cache.
  StepCache(const JobSpec& spec, Fidelity fidelity)
      : spec_(&spec),
        fidelity_(fidelity),
        searches_(new_search_cache(spec.workload, spec.options)),
        moves_(spec.workload, fidelity) {}

  const JobSpec& spec() const { return *spec_; }
  Fidelity fidelity() const { return fidelity_; }

  const std::shared_ptr<SearchCache>& searches() const { return searches_; }
  transfer::MoveCache& moves() { return moves_; }

  /// Snapshots travel beside the steps and add nothing to them, so a plan that takes snapshots usually gets
  /// the simulator without redundancy. The reference is valid until the next `trim`.
  StepSimulator& simulator(const Placement& placement, const ReplicationPlan& replication) {
    return *shared_simulator(placement, replication);
  }
  std::shared_ptr<StepSimulator> shared_simulator(const Placement& placement,
                                                  const ReplicationPlan& replication);
  /// The undisturbed steps of one of the cache's simulators, from one send of the copies to the next.
  const SendCycle& send_cycle(StepSimulator& simulator, const InFlight& snapshot, int every_steps);
  const SendCycle& send_cycle(const Placement& placement, const ReplicationPlan& replication);
  /// Notes that the simulator has been used, and frees the graphs of all but the last few that were.
  void note_use(StepSimulator& simulator);
  /// If there are too many simulators, frees those that nothing shares and that were asked for longest ago.
  void trim();
  /// Returns the stated layout, or else the fastest one without redundancy or checkpoints, if any fits.
  const std::optional<Layout>& reference_layout();
  /// Returns the reference layout's step without redundancy, which the goodput of all policies is measured
  /// by.
  Time reference_step();

 private:
  struct Entry {
    std::shared_ptr<StepSimulator> simulator;
    std::size_t asked_at = 0;
  };

  const JobSpec* spec_;
  Fidelity fidelity_;
  std::shared_ptr<SearchCache> searches_;
  transfer::MoveCache moves_;
  std::map<std::tuple<Layout, std::vector<int>, ReplicationPlan>, Entry> simulators_;
  std::size_t requests_ = 0;
  /// Each simulator's cycles, by the number of the snapshot's transfer and by the steps between snapshots.
  std::map<const StepSimulator*, std::map<std::pair<int, int>, SendCycle>> cycles_;
  std::deque<StepSimulator*> with_graphs_;  // The one that was used last is at the back.
  bool searched_ = false;
  std::optional<Layout> reference_layout_;
};

}  // namespace elsim::planner
