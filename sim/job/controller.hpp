#pragma once

#include <memory>

#include "sim/job/run_context.hpp"

namespace elsim::job {

/// Where the job stands when its policy is called.
struct JobStatus {
  policy::Progress progress;
  const recovery::Configuration* configuration = nullptr;  // null before the job has started
  const state::StateStore* store = nullptr;          // null while it trains, when all state is on its GPUs
  policy::Rung lowest_rung = policy::Rung::regroup;  // the processes are too far gone for any quicker one
};

/// Stands between a job and its policy. It passes on the events, answers the policy's questions, keeps the
/// actions for the job to carry out, and logs all of that.
class Controller final : private policy::JobView {
 public:
  /// The context must outlive the controller.
  explicit Controller(RunContext& context);

  /// Calls the policy with the queued events, if there are any.
  void consult(const JobStatus& status);
  /// The recovery that the policy asked for in its last answer, if it did.
  const std::optional<policy::Recover>& recover() const { return recover_; }
  /// The layouts that the policy weighed for its last answer.
  const std::vector<policy::Considered>& considered() const { return considered_; }
  bool suspends() const { return suspends_; }
  /// Returns why a job that is training should stop at the end of its step, if it should.
  std::optional<policy::Cause> planned_stop() const;
  /// Returns whether the policy has asked for a checkpoint since the last call.
  bool take_save() { return std::exchange(saves_, false); }
  /// Waits for the next event, or ends the run if no node that can still come would let the job resume.
  void wait();

  struct Planned {
    Allocation::Draft draft;
    recovery::RecoveryPlan plan;
    policy::RecoveryCost cost;
  };
  /// Picks the nodes for a recovery and plans it, from the status of the last `consult`. If it follows a
  /// fault, rungs of the ladder may not work; otherwise the first one does.
  Planned plan(const policy::Recover& recover, bool after_fault = false) const;

 private:
  const Workload& workload() const override { return run_->spec.workload; }
  const policy::PolicySpec& spec() const override { return run_->plans.policy(); }
  const policy::Progress& progress() const override { return status_.progress; }
  const Layout& layout() const override { return run_->allocation.layout(); }
  const std::vector<int>& nodes() const override { return run_->allocation.nodes(); }
  int place_of(int node) const override { return run_->allocation.place_of(node); }
  const Placement& placement() const override { return configuration().placement(); }
  const std::set<int>& free_nodes() const override { return run_->allocation.free_nodes(); }
  int wanted_nodes() const override { return run_->allocation.wanted(); }
  Seconds present_step() const override { return configuration().send_cycle().per_step(); }
  Seconds slowed_step() const override;
  const SlowNodes& slow_nodes() const override { return run_->injector.slow_nodes(); }
  bool is_up(int node) const override { return run_->injector.is_up(node); }
  int available(const policy::NodeLimits& limits) const override {
    return run_->allocation.available(limits);
  }
  std::vector<int> warned_nodes() const override;
  bool can_return_to_racks(const policy::NodeLimits& limits) const override {
    return run_->allocation.can_return_to_racks(limits);
  }
  int nodes_down() const override { return workload().cluster.all_nodes() - run_->injector.nodes_up(); }
  const std::optional<faults::FailureRates>& failure_rates() const override { return rates_; }
  bool peers_hold_state() const override {
    return status_.store == nullptr || status_.store->peers_hold_all();
  }
  const Layout& first_layout() const override { return run_->first_layout; }
  bool fits(const Layout& layout) const override { return !layouts().shortage(layout); }
  Seconds step_time(const Layout& layout) const override { return layouts().step_time(layout); }
  std::optional<Layout> fastest(int nodes) const override { return layouts().fastest(nodes); }
  const std::vector<Layout>& nearby(int nodes) const override {
    return layouts().nearby(nodes, layout().whole());
  }
  Estimate estimate(const policy::Recover& recover) const override;
  void report(const policy::Considered& considered) const override;

  planner::LayoutEvaluator& layouts() const { return run_->plans.layouts(); }
  const recovery::Configuration& configuration() const;
  void check(const policy::Recover& recover) const;
  std::vector<policy::Rung> rungs_to_try(bool after_fault) const;
  void prepare(const policy::Prepare& prepare);

  RunContext* run_;
  std::optional<faults::FailureRates> rates_;
  std::unique_ptr<policy::Policy> policy_;
  JobStatus status_;
  mutable std::vector<policy::Considered> considered_;
  std::optional<policy::Recover> recover_;
  bool suspends_ = false;
  bool saves_ = false;
};

}  // namespace elsim::job
