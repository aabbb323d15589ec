#include "sim/planner/send_interval.hpp"

#include "sim/base/invariant.hpp"
#include "sim/faults/failure_rates.hpp"
#include "sim/planner/layout_evaluator.hpp"

namespace elsim::planner {
namespace {

// An interval has to gain this share of the time to be preferred to one that was tried earlier.
constexpr double least_interval_gain = 1e-5;
constexpr int most_steps_between = 1 << 16;

/// Returns the work that a failure at a random moment of the step throws away, if the layout stays.
Seconds lost_within_step(StepSimulator& steps) {
  constexpr int moments = 256;
  const StepResult step = steps.step();
  const Placement& placement = steps.placement();
  const std::vector node{placement.fabric().nodes() / 2};
  double kept = 0;
  for (int i = 0; i < moments; ++i) {
    const Time moment = step.duration * (2 * i + 1) / (2 * moments);
    kept += resume_point(placement, steps.replication(), *step.coverage, moment, node, node).microbatch;
  }
  return to_seconds(step.duration) * (0.5 - kept / moments / placement.layout().microbatches());
}

class BestInterval final : public policy::Redundancy {
 public:
  BestInterval(JobSpec job, policy::PolicySpec policy) : job_(std::move(job)), policy_(std::move(policy)) {}

  policy::RedundancyTraits traits() const override { return policy_.redundancy->traits(); }

  ReplicationPlan replicate(const Placement& placement) const override {
    if (!best_) best_ = search();
    return paced(policy_.redundancy->replicate(placement), placement.layout(), *best_);
  }

 private:
  /// For gradients `count` is the number of sends in a step, and otherwise the steps between two sends.
  static ReplicationPlan paced(ReplicationPlan replication, const Layout& layout, int count) {
    if (replication.payload == Payload::gradients)
      return replication.sending_every(divide_up(layout.microbatches(), count));
    replication.every_steps = count;
    return replication;
  }

  /// Doubles the count for as long as that could still pay.
  int search() const {
    StepCache cache(job_, Fidelity::jump);
    LayoutEvaluator layouts(cache, &policy_);
    if (layouts.obstacle()) return 1;
    const Layout& layout = present(layouts.first_layout());
    const Placement placement(job_.workload, layout);
    const ReplicationPlan own = policy_.replicate(placement);
    if (own.copies.empty()) return 1;
    const InterruptionRates rates = interruption_rates(job_, policy_, layout, layouts.step_time(layout));
    const bool gradients = own.sends_gradients();
    if (gradients && rates.in_place == 0) return 1;

    std::pair best{Seconds{std::numeric_limits<double>::infinity()}, 1};
    for (int count = 1; count < (gradients ? 2 * layout.microbatches() : most_steps_between); count *= 2) {
      const ReplicationPlan replication = paced(own, layout, count);
      if (memory_shortage(job_.workload.cluster,
                          memory_by_stage(placement, replication, policy_.checkpoint_memory(placement))))
        break;
      StepSimulator steps(placement, replication, Fidelity::jump);
      const SendCycle cycle = send_cycle(steps);
      const double lost = gradients ? rates.in_place * lost_within_step(steps).value
                                    : rates.all * to_seconds(cycle.duration).value / 2;
      const Seconds expected = cycle.per_step() * (1 + lost);
      if (expected < best.first * (1 - least_interval_gain)) best = {expected, count};
      // More sends of gradients cannot make the step faster, and fewer snapshots cannot lose less.
      if (gradients ? cycle.per_step() >= best.first : count > 4 * best.second) break;
    }
    return best.second;
  }

  JobSpec job_;
  policy::PolicySpec policy_;
  mutable std::optional<int> best_;
};

}  // namespace

InterruptionRates interruption_rates(const JobSpec& job, const policy::PolicySpec& policy,
                                     const Layout& layout, Seconds step) {
  using Kind = faults::ScriptedEvent::Kind;
  const Seconds length =
      job.until.time ? to_seconds(*job.until.time) : step * static_cast<double>(job.until.steps);
  const auto scripted = [&](Kind kind) {
    return static_cast<double>(std::ranges::count(job.events, kind, &faults::ScriptedEvent::kind)) /
           length.value;
  };
  double crashes = scripted(Kind::crash) + scripted(Kind::hang);
  double all = crashes + scripted(Kind::fail);
  if (const auto rates = faults::failure_rates(job, job.workload.cluster, policy.recovery.link_timeout)) {
    const double random = nodes_of(job.workload, layout) / rates->node_mtbf.value;
    all += random;
    crashes += random * rates->staying_up;
  }
  const bool is_replaced =
      policy.keeps_layout || job.workload.cluster.all_nodes() > nodes_of(job.workload, layout);
  const std::vector<policy::LadderStep>& ladder = policy.recovery.ladder;
  const policy::LadderStep first = ladder.empty() ? policy::LadderStep{} : ladder.front();
  return {all, (is_replaced ? all : crashes) * (first.rung == policy::Rung::regroup ? first.chance : 0)};
}

std::shared_ptr<const policy::Redundancy> with_best_interval(const JobSpec& job,
                                                             const policy::PolicySpec& policy) {
  return std::make_shared<BestInterval>(job, policy);
}

}  // namespace elsim::planner
