#include "sim/job/controller.hpp"

#include "sim/base/invariant.hpp"
#include "sim/base/lists.hpp"

namespace elsim::job {

Controller::Controller(RunContext& context)
    : run_(&context),
      rates_(faults::failure_rates(context.spec, context.spec.workload.cluster,
                                   context.plans.policy().recovery.link_timeout)),
      policy_(context.plans.policy().make()) {}

void Controller::consult(const JobStatus& status) {
  Timeline& timeline = run_->timeline;
  status_ = status;
  status_.progress.now = timeline.now();
  status_.progress.end = run_->spec.until.time;
  if (!timeline.has_events()) return;
  const policy::Events events = timeline.take_events();
  std::deque<Decision>& log = run_->outcome.decisions;
  if (timeline.records(Detail::run_log)) log.push_back({timeline.now(), status.progress.step, events});
  considered_.clear();
  policy::Actions actions = policy_->react(events, *this);
  if (timeline.records(Detail::run_log)) log.back().actions = actions;

  recover_.reset();
  suspends_ = false;
  for (policy::Action& action : actions) {
    if (const auto* timer = std::get_if<policy::SetTimer>(&action))
      timeline.post_after(to_time(timer->after), policy::TimerFired{});
    if (const auto* nodes = std::get_if<policy::Prepare>(&action)) prepare(*nodes);
    if (auto* recover = std::get_if<policy::Recover>(&action)) recover_ = std::move(*recover);
    suspends_ |= std::holds_alternative<policy::Suspend>(action);
    saves_ |= std::holds_alternative<policy::SaveNow>(action);
  }
  ensure(!(recover_ && suspends_), "a policy does not ask to recover and to suspend at once");
  if (recover_) check(*recover_);
}

std::optional<policy::Cause> Controller::planned_stop() const {
  if (recover_) return recover_->cause;
  return suspends_ ? std::optional(policy::Cause::resize) : std::nullopt;
}

void Controller::wait() {
  const std::optional<int> most = run_->injector.most_nodes_ever();
  if (std::optional<std::string> reason = most ? policy_->dead_end(*most, *this) : std::nullopt) {
    run_->timeline.stall(*std::move(reason));
  } else {
    run_->timeline.wait_for_next();
  }
}

/// Each attempt at a rung has its own luck, which depends on the fault and on nothing that the policy did.
std::vector<policy::Rung> Controller::rungs_to_try(bool after_fault) const {
  const std::vector<policy::LadderStep>& ladder = spec().recovery.ladder;
  std::vector<policy::Rung> tried;
  for (const auto& [rung, chance] : ladder) {
    if (rung < status_.lowest_rung) continue;
    const auto attempt = std::ranges::count(tried, rung) * std::ssize(policy::rungs) + static_cast<int>(rung);
    tried.push_back(rung);
    if (!after_fault || chance == 1 ||
        run_->injector.luck(run_->timeline.last_fault_at(), static_cast<int>(attempt)) < chance)
      break;
  }
  if (tried.empty() && !ladder.empty()) tried.push_back(status_.lowest_rung);
  return tried;
}

/// The nodes climb the ladder as one replica of the present layout would.
void Controller::prepare(const policy::Prepare& prepare) {
  std::vector<policy::Rung> rungs = rungs_to_try(true);
  if (rungs.empty()) rungs = {policy::Rung::regroup};
  const int gpus = layout().gpus() / configuration().placement().pipelines();
  const std::vector<recovery::TimedPhase> phases =
      recovery::climb(spec().recovery, rungs, {workload().cluster.nodes_for(gpus), gpus}, prepare.are_spares);
  run_->timeline.post_after(sum_of(phases, &recovery::TimedPhase::duration),
                            policy::NodesPrepared{prepare.nodes});
}

Controller::Planned Controller::plan(const policy::Recover& recover, bool after_fault) const {
  const recovery::Configuration& from = configuration();
  // While the job trains, it would stop at the end of a step, with all of its state intact and none saved.
  state::StateStore store =
      status_.store != nullptr ? *status_.store : state::StateStore(workload(), from.live, from.copies);
  if (status_.store == nullptr) store.train_to(status_.progress.step + 1, true);
  const state::Version reached = std::max(status_.progress.step, store.on_gpus().value_or(0));

  Allocation::Draft draft = run_->allocation.draft(recover.layout, recover.limits);
  // For a planned change, spares get ready while the job still trains.
  draft.offer.has_spare = status_.store != nullptr && spec().recovery.standby &&
                          recovery::offers_empty_node(draft.offer, store, from.nodes());
  recovery::RecoveryPlan plan =
      run_->plans.plan({&from, std::move(store), recover.layout, draft.offer, rungs_to_try(after_fault),
                        recover.scope, recover.variant.value_or(from.variant)},
                       run_->allocation.slow_places().empty());
  const policy::RecoveryCost cost{plan.time(), reached - plan.restore.version};
  return {std::move(draft), std::move(plan), cost};
}

policy::JobView::Estimate Controller::estimate(const policy::Recover& recover) const {
  check(recover);
  const Planned planned = plan(recover);
  const Estimate estimate{planned.cost, planned.plan.to->send_cycle().per_step()};
  if (run_->timeline.records(Detail::run_log))
    run_->outcome.decisions.back().weighed.emplace_back(recover.layout, estimate);
  return estimate;
}

void Controller::report(const policy::Considered& considered) const {
  if (!run_->timeline.records(Detail::run_log)) return;
  std::erase_if(considered_,
                [&](const policy::Considered& earlier) { return earlier.layout == considered.layout; });
  considered_.push_back(considered);
}

std::vector<int> Controller::warned_nodes() const {
  std::vector<int> warned;
  for (int node = 0; std::ssize(warned) < run_->injector.nodes_warned(); ++node) {
    if (run_->injector.is_warned(node)) warned.push_back(node);
  }
  return warned;
}

const recovery::Configuration& Controller::configuration() const {
  ensure(status_.configuration != nullptr,
         "a policy asks about steps and recoveries only once the job has started");
  return *status_.configuration;
}

Seconds Controller::slowed_step() const {
  StepSimulator& steps = *configuration().bare_steps;
  return present_step() +
         to_seconds(steps.step({}, {}, {run_->allocation.slow_places()}).duration - steps.step().duration);
}

void Controller::check(const policy::Recover& recover) const {
  ensure(recover.layout == layout() || fits(recover.layout), "a policy recovers into a layout that fits");
  ensure(nodes_of(workload(), recover.layout) <= available(recover.limits),
         "a policy recovers into a layout for which enough nodes are up");
}

}  // namespace elsim::job
