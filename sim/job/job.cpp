#include "sim/job/job.hpp"

#include <cmath>

#include "sim/base/invariant.hpp"
#include "sim/job/controller.hpp"
#include "sim/job/time_accounting.hpp"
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
    outcome_.checkpoint_every = checkpoint_every();
    while (const std::optional<policy::Cause> cause = train()) {
      if (!reconfigure(*cause)) break;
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
    timeline_.resume(allocation_.nodes());
    lost_work_at_resume_ = accounting_.lost_work();
    const Time began = timeline_.now();
    next_start_.now = began;
    next_start_.live = accounting_.live();
    next_start_.slow = allocation_.slow_places();
    next_start_.saved = accounting_.store().checkpoint().value_or(0);
    next_start_.unsaved = accounting_.trained_since(next_start_.saved);
    Trainer trainer(*configuration_, reference_step_, run_.plans.step_cache().fidelity(),
                    std::move(next_start_));
    const std::optional<policy::Cause> cause = drive(trainer, last_version());
    period_ = trainer.stop(timeline_.now());
    note_conditions(timeline_.now() - began - period_.blocked);
    accounting_.enter(period_, timeline_.now() - began, *configuration_);
    outcome_.checkpoints += period_.checkpoints;
    credit(period_.regained);
    return cause;
  }

  /// Runs the trainer from event to event. A fault stops it at once, and the policy at the end of a step.
  std::optional<policy::Cause> drive(Trainer& trainer, state::Version last) {
    while (!timeline_.over() && !timeline_.interrupted()) {
      controller_.consult({progress(policy::JobState::training, trainer.version()), configuration_});
      if (controller_.take_save()) trainer.checkpoint_early(timeline_.now());
      const std::optional<policy::Cause> planned = controller_.planned_stop();
      if (!planned) trainer.run(timeline_.next_time(), last);
      const bool ready =
          planned && (trainer.is_between_steps(timeline_.now()) || trainer.finish(timeline_.next_time()));
      const bool finished = trainer.version() == last;
      if (ready || finished) {
        timeline_.train_to(trainer.now());
        return finished || timeline_.over() ? std::nullopt : planned;
      }
      timeline_.train_to_next(trainer.version());
      trainer.set_slow(allocation_.slow_places(), timeline_.now());
    }
    return timeline_.over() ? std::nullopt : std::optional(policy::Cause::failure);
  }

  /// Handles one stop, and returns whether training can resume.
  bool reconfigure(policy::Cause cause) {
    timeline_.begin_reconfiguration(cause, accounting_.live().version);
    Reconfiguration& stop = outcome_.reconfigurations.back();
    stop.unprotected = period_.ends_unprotected;
    bool done = false;
    while (!done && !timeline_.over()) done = (!timeline_.interrupted() || detect()) && attempt();
    // What a fault destroyed is lost even if the run ends before training resumes.
    if (!done && timeline_.interrupted())
      accounting_.go_back_to(surviving_state().newest(configuration_->replication).version);
    if (done)
      timeline_.post(policy::RecoveryEnded{{stop.time, stop.stopped_at - accounting_.live().version}});
    stop.time[Phase::lost_work] = accounting_.lost_work() - lost_work_at_resume_;
    if (timeline_.interrupted()) ++outcome_.interruptions;
    if (done && cause != policy::Cause::failure) ++outcome_.resizes;
    return done;
  }

  bool detect() {
    return timeline_.pass(Phase::detect, to_time(run_.plans.policy().recovery.detect)) &&
           timeline_.end_instant();
  }

  /// Waits until the policy asks for a recovery, and carries that out. Returns false if a fault interrupts
  /// it.
  bool attempt() {
    while (!timeline_.over()) {
      state::StateStore& store = surviving_state();
      controller_.consult(
          {progress(policy::JobState::stopped, accounting_.live().version), configuration_, &store});
      if (const std::optional<policy::Recover>& recover = controller_.recover()) {
        Controller::Planned planned = controller_.plan(*recover);
        if (planned.plan.save && !save(*planned.plan.save)) return false;
        // If anything has happened during the save, the policy decides again.
        if (!timeline_.has_events() && !timeline_.over()) return carry_out(std::move(planned));
      } else if (controller_.suspends() && store.can_save() && !timeline_.interrupted()) {
        if (!save(configuration_->save_time())) return false;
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
      if (const int place = allocation_.place_of(node); place >= 0) accounting_.store().lose(place);
    }
    for (const int node : losses.crashed) {
      if (const int place = allocation_.place_of(node); place >= 0) accounting_.store().crash(place);
    }
    return accounting_.store();
  }

  bool save(Time duration) {
    if (!timeline_.pass(Phase::checkpoint, duration)) return false;
    accounting_.store().commit_checkpoint(accounting_.live().version);
    ++outcome_.checkpoints;
    return true;
  }

  void release_nodes() {
    for (int place = 0; place < std::ssize(allocation_.nodes()); ++place) accounting_.store().lose(place);
    timeline_.watch({});
  }

  bool carry_out(Controller::Planned planned) {
    recovery::RecoveryPlan& plan = planned.plan;
    std::vector<int> nodes = plan.places.empty() ? planned.draft.nodes : planned.draft.nodes_at(plan.places);
    timeline_.post(policy::RecoveryStarted{planned.cost});
    timeline_.watch(nodes, planned.draft.nodes_at(plan.senders));
    for (const recovery::TimedPhase& phase : plan.phases) {
      if (timeline_.pass(phase.phase, phase.duration)) continue;
      if (phase.frees_gpus && !timeline_.over()) accounting_.store().destroy(state::Tier::gpu);
      return false;
    }
    note_luck(plan.restore);
    next_start_ = start_after(plan);
    accounting_.go_back_to(plan.restore.version);
    accounting_.store() = std::move(plan.after);
    if (const recovery::Configuration* left = std::exchange(configuration_, plan.to); left != plan.to) {
      left->steps->release_graph();
      left->bare_steps->release_graph();
    }
    record(plan, nodes);
    allocation_.move_to(plan.to->layout(), std::move(nodes));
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

  Seconds send_period() const {
    return to_seconds(run_.plans.layouts().send_cycle(*configuration_->steps).duration);
  }

  std::optional<Seconds> checkpoint_every() const {
    const std::optional<policy::Interval>& interval = configuration_->interval();
    if (!interval) return std::nullopt;
    const Seconds step = run_.plans.layouts().send_cycle(*configuration_->steps).per_step();
    return std::max(interval->time, step * static_cast<double>(interval->steps));
  }

  /// Notes whether the last period of training ran unprotected, at a reduced batch or in a faster layout. It
  /// must be called before the period is entered in the accounts.
  void note_conditions(Time trained) {
    const Layout& layout = allocation_.layout();
    outcome_.unprotected += period_.unprotected;
    if (layout.batch() < spec_.workload.training.global_batch && trained > Time{}) {
      outcome_.reduced_batch += trained;
      outcome_.smallest_batch = std::min(outcome_.smallest_batch.value_or(layout.batch()), layout.batch());
    }
    const Time gain = accounting_.live().overhead.degraded - period_.live.overhead.degraded;
    if (gain <= Time{} || layout == run_.first_layout ||
        nodes_of(spec_.workload, layout) > nodes_of(spec_.workload, run_.first_layout))
      return;
    outcome_.layout_gain += gain;
    if (!outcome_.faster_layout) outcome_.faster_layout = layout;
  }

  /// A scripted failure could as well have come at any time between two of the versions that it goes back to.
  /// This notes how much the lost work would vary with that time.
  void note_luck(const state::RestorePoint& restore) {
    if (spec_.is_random() || !timeline_.interrupted()) return;
    Seconds window = send_period();
    if (!restore.in_memory()) {
      const std::optional<Seconds> every = checkpoint_every();
      if (!every) return;
      const policy::CheckpointCost& cost = configuration_->checkpoint_cost();
      window = std::max(*every, cost.write - cost.stall);
      outcome_.reconfigurations.back().mean_lost_work = window / 2 + cost.write - cost.stall;
    }
    outcome_.lost_work_variance += window.value * window.value / 12;  // the variance of a uniform draw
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

  void record(const recovery::RecoveryPlan& plan, const std::vector<int>& nodes) {
    if (timeline_.interrupted()) ++outcome_.recoveries[static_cast<std::size_t>(plan.restore.source)];
    if (plan.restore.resets_optimizer) ++outcome_.optimizer_resets;
    outcome_.transfer_bytes += plan.bytes;
    if (!timeline_.records_events()) return;
    Reconfiguration::Result result{plan.restore, timeline_.now(), plan.to->layout()};
    if (nodes.size() <= Reconfiguration::most_listed) result.nodes = nodes;
    std::ranges::copy_if(nodes, std::back_inserter(result.added),
                         [&](int node) { return allocation_.place_of(node) < 0; });
    result.microbatch = next_start_.start.microbatch;
    result.bytes = plan.bytes;
    result.storage_bytes = plan.storage_bytes;
    outcome_.reconfigurations.back().result = std::move(result);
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
};

/// Places a job whose first nodes are not all up, as soon as its policy has a layout for the nodes that are.
/// There is no state to restore yet, so this takes no time. Returns false if the run ends first.
bool start_late(RunContext& run, Controller& controller) {
  while (!run.timeline.over()) {
    controller.consult({});
    if (const std::optional<policy::Recover>& recover = controller.recover()) {
      const Allocation::Draft draft = run.allocation.draft(recover->layout, recover->limits);
      const std::vector<int> nodes =
          draft.offer.in_place() ? draft.nodes : draft.nodes_at(draft.offer.candidates);
      run.allocation.move_to(recover->layout, take_in_groups(run.spec.workload, recover->layout, nodes));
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

Outcome run_job(recovery::PlanCache& plans, int run, bool record_events) {
  const std::optional<Layout>& layout = plans.layouts().first_layout();
  if (!layout) throw std::logic_error("a job cannot run without a layout");
  RunContext context(plans, *layout, run, record_events);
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
