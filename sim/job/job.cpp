#include "sim/job/job.hpp"

#include <cmath>

#include "sim/base/invariant.hpp"
#include "sim/job/controller.hpp"
#include "sim/job/standby.hpp"
#include "sim/job/stop_report.hpp"
#include "sim/job/time_accounting.hpp"
#include "sim/job/trainer.hpp"
#include "sim/layout/nvlink_groups.hpp"

namespace elsim::job {
namespace {

/// One run of a job that has started. It trains until a fault or its policy stops it, recovers, and trains
/// on.
class Job {
 public:
  Job(RunContext& run, Controller& controller)
      : run_(run),
        controller_(controller),
        spec_(run.spec),
        outcome_(run.outcome),
        allocation_(run.allocation),
        timeline_(run.timeline),
        reference_step_(run.plans.step_cache().reference_step()),
        configuration_(
            &run.plans.configuration(allocation_.layout(), run.plans.racks_of(allocation_.nodes()))),
        accounting_(*configuration_, reference_step_) {}

  void run() {
    outcome_.checkpoint_every = checkpoint_every(*configuration_, state::Tier::storage);
    while (const std::optional<policy::Cause> cause = train()) {
      if (!reconfigure(*cause)) break;
    }
    // Wrong steps are worth nothing, though a run with a time limit may end before anyone has noticed them.
    const std::vector<state::Version> clean = timeline_.clean_versions();
    if (spec_.until.time && !clean.empty()) {
      surviving_state().discard_after(std::ranges::min(clean));
      go_back_to(accounting_.store().newest(configuration_->replication).version);
    }
    outcome_.steps = accounting_.live().version;
    outcome_.tokens = (static_cast<double>(outcome_.steps) * spec_.workload.training.global_batch -
                       static_cast<double>(accounting_.live().overhead.sequences_dropped)) *
                      spec_.workload.training.seq_len;
    accounting_.add_to(outcome_.time);
  }

 private:
  /// Trains until the job has to stop, and returns why; nothing if the run is over.
  std::optional<policy::Cause> train() {
    run_.plans.train_in(*configuration_);
    timeline_.resume();
    lost_work_at_resume_ = accounting_.lost_work();
    const Time began = timeline_.now();
    next_start_.now = began;
    next_start_.live = accounting_.live();
    next_start_.slow = allocation_.slow_places();
    for (const recovery::Configuration::CheckpointTier& tier : configuration_->tiers) {
      const state::Version saved = accounting_.store().checkpoint(tier.tier).value_or(0);
      const bool is_missing = tier.shards && accounting_.live().version > 0 &&
                              !accounting_.store().is_in_place(tier.tier, tier.shards);
      next_start_.saved[recovery::channel_of(tier.tier)] = {saved, accounting_.trained_since(saved),
                                                            is_missing};
    }
    Trainer trainer(*configuration_, reference_step_, run_.plans.step_cache().fidelity(),
                    std::move(next_start_));
    const std::optional<policy::Cause> cause = drive(trainer, last_version());
    period_ = trainer.stop(timeline_.now());
    note_conditions(run_, period_, accounting_.live(), timeline_.now() - began);
    if (!outcome_.reconfigurations.empty() && !period_.ends_unprotected)
      outcome_.reconfigurations.back().protected_at = began + period_.unprotected;
    enter_commits(trainer);
    accounting_.enter(period_, timeline_.now() - began);
    credit(period_.regained);
    return cause;
  }

  void enter_commits(Trainer& trainer) {
    const ChannelCommits commits = trainer.take_commits();
    outcome_.checkpoints += commits[checkpoint_channel].count;
    accounting_.enter(commits, trainer.version(), *configuration_, timeline_.clean_versions());
  }

  /// Runs the trainer from event to event. A fault stops it at once, and the policy at the end of a step.
  std::optional<policy::Cause> drive(Trainer& trainer, state::Version last) {
    joining_.reset();
    while (!timeline_.over() && !timeline_.interrupted()) {
      const auto is_in_job = [&](int node) { return allocation_.has(node); };
      // The store has to see the last checkpoints before a corruption, which later ones would hide.
      if (timeline_.corruptions().train_from(trainer.version(), is_in_job)) enter_commits(trainer);
      controller_.consult({progress(policy::JobState::training, trainer.version()), configuration_});
      if (controller_.take_save()) trainer.checkpoint_early(timeline_.now());
      const std::optional<policy::Cause> planned = planned_stop(trainer);
      const Time before = timeline_.now();
      const bool is_flapping = timeline_.is_flapping();
      if (!is_flapping && trains_to_a_stop(trainer, planned.has_value(), last)) {
        timeline_.train_to(trainer.now());
        if (trainer.version() == last || timeline_.over()) return std::nullopt;
        return planned ? planned : controller_.planned_stop();
      }
      timeline_.train_to_next(trainer.version());
      if (is_flapping) trainer.pause(before, timeline_.now());
      trainer.set_slow(allocation_.slow_places(), timeline_.now());
    }
    return timeline_.over() ? std::nullopt : std::optional(policy::Cause::failure);
  }

  /// Trains until the next event, and returns whether training stops before it: at the end of the step for a
  /// planned stop, when joining nodes have their state, or with the job's last step.
  bool trains_to_a_stop(Trainer& trainer, bool is_planned, state::Version last) {
    if (!is_planned) trainer.run(timeline_.next_time(), last);
    const bool ready =
        is_planned ? trainer.is_between_steps(timeline_.now()) || trainer.finish(timeline_.next_time())
                   : trainer.has_fetched();
    return ready || trainer.version() == last;
  }

  /// Returns why training should stop at the end of the step, if it should. Nodes that join without a stop
  /// first fetch their state, which this starts or cancels as the policy asks.
  std::optional<policy::Cause> planned_stop(Trainer& trainer) {
    const std::optional<policy::Recover>& recover = controller_.recover();
    const bool joins = recover && recover->scope == policy::Scope::group && !timeline_.maintenance();
    if (joins && joining_ == recover->layout) return std::nullopt;
    const InFlight fetch = joins ? controller_.plan(*recover).plan.fetch.value_or(InFlight{}) : InFlight{};
    if (joining_ || !fetch.idle()) trainer.start_fetch(fetch, timeline_.now());
    joining_ = fetch.idle() ? std::nullopt : std::optional(present(recover).layout);
    if (timeline_.maintenance()) return policy::Cause::maintenance;
    if (joining_ || (recover && !joins && awaits_spares(*recover))) return std::nullopt;
    return controller_.planned_stop();
  }

  /// Has the spares for a planned change get ready beside the training, and returns whether they still need
  /// time.
  bool awaits_spares(const policy::Recover& recover) {
    if (!run_.plans.policy().recovery.standby) return false;
    const Allocation::Draft draft = allocation_.draft(recover.layout, recover.limits);
    const Time ready = spares_ready_at(allocation_.change_to(draft, draft.offer.candidates), recover.layout);
    if (ready <= timeline_.now()) return false;
    if (std::exchange(woken_at_, ready) != ready)
      timeline_.post_after(ready - timeline_.now(), policy::NodesPrepared{});
    return true;
  }

  /// Returns when the nodes are ready that the change adds, or that stay although they have lost all that
  /// they held.
  Time spares_ready_at(const NodeList::Change& change, const Layout& layout) {
    std::vector<int> nodes = change.added;
    for (const int place : accounting_.store().failed_nodes()) {
      if (const int node = allocation_.nodes()[place]; !std::ranges::binary_search(change.removed, node))
        nodes.push_back(node);
    }
    const policy::RecoverySpec& recovery = run_.plans.policy().recovery;
    const Seconds time = recovery.time(present(recovery.standby), policy::job_size(spec_.workload, layout));
    return standby_.ready_at(nodes, timeline_.now() + to_time(time));
  }

  /// Handles one stop, and returns whether training can resume.
  bool reconfigure(policy::Cause cause) {
    timeline_.begin_reconfiguration(cause, accounting_.live().version);
    Reconfiguration& stop = outcome_.reconfigurations.back();
    stop.unprotected = period_.ends_unprotected;
    lowest_rung_ = policy::Rung::regroup;
    if (cause == policy::Cause::maintenance) wait_for_maintenance();
    bool done = false;
    while (!done && !timeline_.over()) done = (!timeline_.interrupted() || detect()) && attempt();
    // What a fault destroyed is lost even if the run ends before training resumes.
    if (!done && timeline_.interrupted())
      go_back_to(surviving_state().newest(configuration_->replication).version);
    stop.fault = cause == policy::Cause::maintenance ? faults::FaultClass::maintain : timeline_.first_fault();
    if (done)
      timeline_.post(policy::RecoveryEnded{{stop.time, stop.stopped_at - accounting_.live().version}});
    stop.time[Phase::lost_work] = accounting_.lost_work() - lost_work_at_resume_;
    if (timeline_.interrupted()) ++outcome_.interruptions;
    if (done && cause != policy::Cause::failure && cause != policy::Cause::maintenance) ++outcome_.resizes;
    return done;
  }

  bool detect() {
    return timeline_.pass(Phase::detect, std::max(timeline_.detected_at() - timeline_.now(), Time{})) &&
           timeline_.end_instant();
  }

  /// Saves the state, ends the job's processes and waits. If a fault interrupts the save, the job first
  /// recovers.
  void wait_for_maintenance() {
    const recovery::RecoveryPlan::Save to_storage{state::Tier::storage,
                                                  configuration_->save_time(configuration_->tiers.back())};
    if (accounting_.store().can_save() && !save(to_storage)) return;
    const Time end = timeline_.now() + std::exchange(timeline_.maintenance(), std::nullopt).value_or(Time{});
    accounting_.store().destroy(state::Tier::host);
    lowest_rung_ = policy::Rung::restart;
    timeline_.watch_nothing();
    while (!timeline_.pass(Phase::waiting, end - timeline_.now()) && !timeline_.over()) {
    }
    timeline_.post(policy::MaintenanceEnded{});
  }

  /// Waits until the policy asks for a recovery, and carries that out. Returns false if a fault interrupts
  /// it.
  bool attempt() {
    while (!timeline_.over()) {
      const state::StateStore& store = surviving_state();
      controller_.consult({progress(policy::JobState::stopped, accounting_.live().version), configuration_,
                           &store, lowest_rung_});
      if (const std::optional<policy::Recover>& recover = controller_.recover()) {
        Controller::Planned planned = controller_.plan(*recover, timeline_.interrupted());
        if (planned.plan.save && !save(*planned.plan.save)) return false;
        // If anything has happened during the save, the policy decides again.
        if (!timeline_.has_events() && !timeline_.over()) return carry_out(std::move(planned));
      } else if (controller_.suspends() && store.can_save() && !timeline_.interrupted()) {
        if (!save({state::Tier::storage, configuration_->save_time(configuration_->tiers.back())}))
          return false;
      } else {
        if (controller_.suspends()) release_nodes();
        controller_.wait();
      }
    }
    return false;
  }

  /// Enters the latest losses in the state store, and returns it.
  state::StateStore& surviving_state() {
    const Timeline::Losses losses = timeline_.take_losses();
    for (const int node : losses.failed) {
      standby_.forget_if([&](int spare) { return spare == node; });
      if (const int place = allocation_.place_of(node); place >= 0) accounting_.store().lose(place);
    }
    for (const int node : losses.crashed) {
      if (const int place = allocation_.place_of(node); place >= 0) accounting_.store().crash(place);
    }
    if (losses.last_clean) {
      accounting_.store().discard_after(*losses.last_clean);
      period_.coverage.reset();  // the gradients of the interrupted step are wrong too
    }
    return accounting_.store();
  }

  void go_back_to(state::Version version) {
    accounting_.go_back_to(version);
    timeline_.corruptions().go_back_to(version);
  }

  bool save(recovery::RecoveryPlan::Save save) {
    if (!timeline_.pass(Phase::checkpoint, save.duration)) return false;
    const recovery::Configuration::CheckpointTier& tier = *configuration_->find(save.tier);
    accounting_.store().commit_checkpoint(accounting_.live().version, tier.tier, tier.shards, tier.keep);
    accounting_.store().forget_superseded(timeline_.clean_versions());
    if (save.tier == state::Tier::storage) ++outcome_.checkpoints;
    return true;
  }

  void release_nodes() {
    for (int place = 0; place < std::ssize(allocation_.nodes()); ++place) accounting_.store().lose(place);
    lowest_rung_ = policy::Rung::restart;
    timeline_.watch_nothing();
  }

  bool carry_out(Controller::Planned planned) {
    recovery::RecoveryPlan& plan = planned.plan;
    NodeList::Change change = allocation_.change_to(planned.draft, plan.places);
    timeline_.post(policy::RecoveryStarted{planned.cost});
    timeline_.watch(change, allocation_.nodes_at(planned.draft, plan.senders));
    const Time ready = planned.draft.offer.has_spare ? spares_ready_at(change, plan.to->layout()) : Time{};
    for (recovery::TimedPhase& phase : plan.phases) {
      if (phase.phase == Phase::waiting) phase.duration = std::max(ready - timeline_.now(), Time{});
      if (timeline_.pass(phase.phase, phase.duration)) continue;
      if (phase.destroyed && !timeline_.over()) accounting_.store().destroy(*phase.destroyed);
      if (timeline_.over()) accounting_.store().discard_after(plan.restore.version);
      lowest_rung_ = phase.reached;
      return false;
    }
    outcome_.reconfigurations.back().considered = controller_.considered();
    note_luck(run_, *configuration_, plan.restore);
    next_start_ = start_after(plan);
    go_back_to(plan.restore.version);
    accounting_.store() = std::move(plan.after);
    configuration_ = plan.to;
    allocation_.move_to(plan.to->layout(), change);
    standby_.forget_if([&](int node) { return allocation_.has(node); });
    record_result(run_, plan, std::move(change.added), next_start_.start.microbatch);
    timeline_.take_losses();  // none of these nodes is in the job now
    return true;
  }

  /// In an unchanged layout, an interrupted step continues from the micro-batches whose gradients were sent.
  TrainingStart start_after(const recovery::RecoveryPlan& plan) const {
    TrainingStart next{.refill = plan.refill};
    const recovery::Configuration& to = *plan.to;
    const bool same_step = plan.restore.in_memory() && plan.restore.version == period_.live.version;
    if (!period_.coverage || !same_step || !plan.damage ||
        (&to != configuration_ && to.replication != configuration_->replication))
      return next;
    next.start = resume_point(to.placement(), to.replication, *period_.coverage, period_.moment,
                              plan.damage->gpus, plan.damage->hosts);
    if (next.start != StepStart{}) next.spent = period_.spent;
    return next;
  }

  policy::Progress progress(policy::JobState state, state::Version step) {
    return {state, step, last_version(), accounting_.store().checkpoint().value_or(0) == step};
  }

  /// Returns the final step number under the current layout.
  state::Version last_version() const {
    const Mark& live = accounting_.live();
    const int whole = spec_.workload.training.global_batch;
    const int batch = allocation_.layout().batch();
    if (!spec_.until.in_tokens || (batch == whole && live.overhead.sequences_dropped == 0))
      return spec_.until.steps;
    const double left = static_cast<double>(spec_.until.steps - live.version) * whole +
                        static_cast<double>(live.overhead.sequences_dropped);
    return live.version + static_cast<state::Version>(std::min(std::ceil(left / batch), 1e18));
  }

  /// Takes the work that an interrupted step has kept off the lost work of the stops that interrupted it.
  void credit(Time regained) {
    lost_work_at_resume_ -= regained;
    for (auto stop = outcome_.reconfigurations.rbegin();
         stop != outcome_.reconfigurations.rend() && regained > Time{}; ++stop) {
      const Time part = std::min(regained, stop->time[Phase::lost_work]);
      stop->time[Phase::lost_work] -= part;
      regained -= part;
    }
  }

  RunContext& run_;
  Controller& controller_;
  const planner::JobSpec& spec_;
  Outcome& outcome_;
  Allocation& allocation_;
  Timeline& timeline_;
  Time reference_step_;
  const recovery::Configuration* configuration_;
  TimeAccounting accounting_;
  TrainingStart next_start_;  // how the next period of training begins
  TrainingPeriod period_;     // the last period of training
  Time lost_work_at_resume_{};
  Standby standby_;
  Time woken_at_{};                // when the policy is told that the spares for its planned change are ready
  std::optional<Layout> joining_;  // the layout for which nodes are fetching their state
  policy::Rung lowest_rung_ = policy::Rung::regroup;  // the quickest that can still be tried in this stop
};

/// Places a job whose first nodes are not all up, as soon as its policy has a layout for the nodes that are.
/// There is no state to restore yet, so this takes no time. Returns false if the run ends first.
bool start_late(RunContext& run, Controller& controller) {
  Allocation& allocation = run.allocation;
  run.timeline.watch_nothing();
  while (!run.timeline.over()) {
    controller.consult({});
    if (const std::optional<policy::Recover>& recover = controller.recover()) {
      const Allocation::Draft draft = allocation.draft(recover->layout, recover->limits);
      const std::vector<int> nodes =
          allocation.nodes_at(draft, draft.offer.in_place() ? numbers_below(allocation.nodes().size())
                                                            : draft.offer.candidates.list());
      allocation.move_to(recover->layout,
                         allocation.change_to(take_in_groups(run.spec.workload, recover->layout, nodes)));
      run.timeline.take_losses();
      run.timeline.post(policy::RecoveryStarted{});
      run.timeline.post(policy::RecoveryEnded{{run.outcome.time}});
      return true;
    }
    controller.wait();
  }
  return false;
}

}  // namespace

Outcome run_job(recovery::PlanCache& plans, int run, Detail detail) {
  const std::optional<Layout>& layout = plans.layouts().first_layout();
  if (!layout) throw std::logic_error("a job cannot run without a layout");
  RunContext context(plans, *layout, run, detail);
  Controller controller(context);
  Outcome& outcome = context.outcome;
  context.timeline.post(policy::Started{});
  const auto is_up = [&](int node) { return context.injector.is_up(node); };
  if (std::ranges::all_of(context.allocation.nodes(), is_up) || start_late(context, controller)) {
    outcome.start = {context.timeline.now(), context.allocation.layout(), context.allocation.nodes()};
    Job(context, controller).run();
  }
  context.timeline.count_held_nodes();
  outcome.elapsed = context.timeline.now();
  ensure(outcome.time.total() == outcome.elapsed, "the phases of a run sum to its elapsed time");
  return std::move(outcome);
}

}  // namespace elsim::job
