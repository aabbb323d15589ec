#pragma once

#include <map>
#include <optional>
#include <string>

#include "sim/layout/memory.hpp"
#include "sim/planner/search.hpp"
#include "sim/planner/step_cache.hpp"
#include "sim/policy/policy_spec.hpp"
#include "sim/step/steady_state.hpp"

namespace elsim::planner {

/// Finds the memory and the step time of layouts under one policy, and remembers the answers.
class LayoutEvaluator {
 public:
  /// A null `policy` means no redundancy and no checkpoints. Both arguments must outlive the evaluator.
  LayoutEvaluator(StepCache& steps, const policy::PolicySpec* policy);

  const Workload& workload() const { return steps_->spec().workload; }
  ReplicationPlan replicate(const Placement& placement) const;

  /// Says why the layout is invalid or does not fit, if so.
  const std::optional<std::string>& shortage(const Layout& layout) { return evaluation(layout).shortage; }
  /// The memory in use on the fullest GPU.
  Bytes peak(const Layout& layout) { return evaluation(layout).peak; }
  /// The mean time of an undisturbed step with the policy's sends, in the racks that the layout usually gets.
  Seconds step_time(const Layout& layout);

  /// Searches the space, allowing for the policy's memory and sends.
  Ranking rank(SearchSpace space);
  /// Searches the layouts that the job could reshape itself to on at most that many nodes.
  const Ranking& ranking(int nodes);
  std::optional<Layout> fastest(int nodes);
  /// Returns the layouts on at most that many nodes that resemble the given one, fastest first.
  const std::vector<Layout>& nearby(int nodes, const Layout& layout);
  /// Returns the stated layout, whether it fits or not, or else the fastest that fits.
  const std::optional<Layout>& first_layout();
  /// Says why the job cannot start, if it cannot.
  std::optional<std::string> obstacle();

 private:
  struct Evaluation {
    std::optional<std::string> shortage;
    Bytes peak;
    std::optional<Seconds> step;
  };

  Evaluation& evaluation(const Layout& layout);

  SearchSpace under_policy(SearchSpace space) const;
  SearchSpace space_on(int nodes) const;
  Trial trial();

  StepCache* steps_;
  const policy::PolicySpec* policy_;
  std::map<Layout, Evaluation> evaluations_;
  std::map<int, Ranking> rankings_;
  std::map<std::pair<int, Layout>, std::vector<Layout>> nearby_;
  std::optional<Layout> first_;
};

}  // namespace elsim::planner
