#pragma once

#include <map>
#include <optional>
#include <string>

#include "sim/layout/memory.hpp"
#include "sim/planner/job_spec.hpp"
#include "sim/planner/search.hpp"
#include "sim/policy/policy.hpp"

namespace elsim::planner {

/// What layouts come to under one policy, or with no protection.
class LayoutEvaluator {
 public:
  /// `policy` may be null. Both must outlive the judge.
  LayoutEvaluator(const Workload& workload, const policy::Policy* policy)
      : workload_(&workload), policy_(policy) {}
  /// For layouts that the job changes to, which stand in the racks as they would in a run.
  LayoutEvaluator(const JobSpec& spec, const policy::Policy& policy)
      : workload_(&spec.workload), policy_(&policy), spec_(&spec) {}

  const Workload& workload() const { return *workload_; }
  ReplicationPlan replicate(const Placement& placement) const;
  /// Why the layout does not fit, if it does not.
  const std::optional<std::string>& shortage(const Layout& layout) { return finding(layout).shortage; }
  Bytes peak(const Layout& layout) { return finding(layout).peak; }
  /// Simulated, whether it fits or not.
  Seconds step(const Layout& layout);

  /// The same where the layout's nodes stand in these racks.
  Seconds step(const Layout& layout, const std::vector<int>& racks) const;
  /// Searches the space with the policy's memory and sends.
  Ranking rank(SearchSpace space);

 private:
  struct Finding {
    std::optional<std::string> shortage;
    Bytes peak;  // on any GPU
    std::optional<Seconds> step;
  };

  Seconds step(const Placement& placement) const;
  Finding& finding(const Layout& layout);
  bool stages_checkpoints() const;

  const Workload* workload_;
  const policy::Policy* policy_;
  const JobSpec* spec_ = nullptr;
  std::map<Layout, Finding> findings_;
};

}  // namespace elsim::planner
