#pragma once

#include <map>

#include "sim/planner/layout_evaluator.hpp"
#include "sim/recovery/recovery_plan.hpp"

namespace elsim::recovery {

/// Remembers the layouts, configurations and recovery plans of one policy in one scenario. None of them
/// depends on which nodes take part or on the time, so all runs share the cache.
class PlanCache {
 public:
  /// Both arguments must outlive the cache.
  PlanCache(planner::StepCache& step_cache, const policy::PolicySpec& policy)
      : step_cache_(&step_cache), policy_(&policy), layouts_(step_cache, &policy) {}

  planner::StepCache& step_cache() { return *step_cache_; }
  planner::LayoutEvaluator& layouts() { return layouts_; }
  const policy::PolicySpec& policy() const { return *policy_; }
  const planner::JobSpec& spec() const { return step_cache_->spec(); }
  const Workload& workload() const { return spec().workload; }

  /// Whether steps or copies depend on the racks that the job's nodes really stand in.
  bool is_rack_aware() const {
    return workload().cluster.racks.placement_matters() || policy_->redundancy->traits().follows_racks;
  }
  /// Returns the rack of each of these nodes of the cluster, or an empty list unless `is_rack_aware`.
  std::vector<int> racks_of(const std::vector<int>& nodes) const;
  /// `racks` is what `racks_of` gives for the layout's nodes.
  const Configuration& configuration(const Layout& layout, const std::vector<int>& racks, int variant = 0);
  /// Returns what `plan_recovery` does, without the itemization. If all nodes run at the same speed, the loss
  /// of any of several equivalent nodes is planned once.
  RecoveryPlan plan(RecoveryRequest request, bool equal_speeds);
  /// Notes that a job trains in the configuration. If the caches are full, this frees configurations that
  /// have not been used for long, so only the reference to `configuration` stays valid.
  void train_in(const Configuration& configuration);

 private:
  const RecoveryPlan& remembered(const RecoveryRequest& request);

  planner::StepCache* step_cache_;
  const policy::PolicySpec* policy_;
  planner::LayoutEvaluator layouts_;
  std::map<std::tuple<Layout, std::vector<int>, int>, Configuration> configurations_;
  std::size_t periods_ = 0;
  std::map<RecoveryRequest, RecoveryPlan> plans_;
  std::size_t nodes_in_plans_ = 0;  // the nodes that the plans list, which stand for their memory
};

}  // namespace elsim::recovery
