#pragma once

#include <map>
#include <string>

#include "sim/job/change.hpp"
#include "sim/layout/memory.hpp"
#include "sim/planner/search.hpp"
#include "sim/step/steady_state.hpp"

namespace elsim::job {

/// What is known of one policy's layouts in one scenario. None of it depends on which nodes take part, or on
/// when, so all runs share it.
class PlanCache {
 public:
  /// Both must outlive the strategy.
  PlanCache(planner::StepCache& step_cache, const policy::Policy& policy);

  planner::StepCache& step_cache() { return *step_cache_; }
  const policy::Policy& policy() const { return *policy_; }
  const Workload& workload() const { return *workload_; }

  /// The stated layout, whether it fits or not, or else the fastest that fits.
  const std::optional<Layout>& first_layout() const { return first_; }
  /// Why the job cannot start, if it cannot.
  std::optional<std::string> obstacle();
  /// Where the policy will protect less than it seems to.
  std::vector<std::string> warnings();

  std::vector<Memory> memory(const Layout& layout) const;
  bool fits(const Layout& layout) { return fits_within(layout, workload_->cluster.gpu.memory); }
  /// An undisturbed step with the policy's sends, on the racks that the layout would usually stand in.
  Seconds step_time(const Layout& layout);
  /// Undisturbed steps of the placement that really runs.
  const SendCycle& send_cycle(const Configuration& configuration) { return cycle_of(*configuration.steps); }
  const std::optional<Layout>& fastest(int nodes);
  /// Layouts on so many nodes that are near the given one, fastest first.
  const std::vector<Layout>& nearby(int nodes, const Layout& layout);

  /// Whether anything depends on the racks that the job's nodes really stand in.
  bool is_rack_aware() const;
  /// `racks` are those of the layout's nodes; empty if it does not mind them.
  const Configuration& configuration(const Layout& layout, const std::vector<int>& racks);
  const Change& change(const ChangeRequest& request);

 private:
  bool fits_within(const Layout& layout, Bytes room);
  const SendCycle& cycle_of(StepSimulator& steps);
  planner::SearchSpace space(int nodes) const;
  planner::Trial trial();

  planner::StepCache* step_cache_;
  const policy::Policy* policy_;
  const Workload* workload_;
  std::shared_ptr<planner::SearchCache> searched_;
  std::map<Layout, std::optional<Bytes>> peaks_;  // on any GPU; nothing if the layout cannot run
  std::map<const StepSimulator*, SendCycle> cycles_;
  std::map<Layout, Seconds> step_times_;
  std::map<int, std::optional<Layout>> fastest_;
  std::map<std::pair<int, Layout>, std::vector<Layout>> nearby_;
  std::map<std::pair<Layout, std::vector<int>>, Configuration> configurations_;
  std::map<ChangeRequest, Change> changes_;
  std::optional<Layout> first_;
};

}  // namespace elsim::job
