#include "sim/job/job.hpp"

#include <cmath>

#include "sim/job/ground.hpp"
#include "sim/job/time_accounting.hpp"

namespace elsim::job {
namespace {

/// One run: train, stop, reconfigure, train.
class Job {
 public:
  explicit Job(Ground& ground)
      : ground_(ground),
        policy_(ground.plans.policy()),
        spec_(ground.spec),
        outcome_(ground.outcome),
        allocation_(ground.allocation),
        timeline_(ground.timeline),
        reference_step_(ground.plans.step_cache().reference_step()),
        configuration_(&ground.plans.configuration(allocation_.layout(), allocation_.racks())),
        accounting_(*configuration_, reference_step_) {}

  void run() {
    outcome_.checkpoint_every = checkpoint_every();
    while (const std::optional<Cause> cause = train()) {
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
  std::optional<Cause> train() {
    timeline_.resume(allocation_.nodes());
    lost_work_at_resume_ = accounting_.lost_work();
    const Time began = timeline_.now();
    resumption_.now = began;
    resumption_.live = accounting_.live();
    resumption_.slow = allocation_.slow_places();
    resumption_.saved = accounting_.store().checkpoint().value_or(0);
    resumption_.unsaved = accounting_.trained_since(resumption_.saved);
    Trainer trainer(*configuration_, reference_step_, ground_.plans.step_cache().fidelity(),
                    std::move(resumption_));
    if (configuration_->saving.on_notice && allocation_.has_warned() && !is_saved())
      trainer.checkpoint_early(began);
    const std::optional<Cause> cause = drive(trainer, last_version());
    period_ = trainer.stop(timeline_.now());
    note_conditions(timeline_.now() - began - period_.blocked);
    accounting_.enter(period_, timeline_.now() - began, *configuration_);
    outcome_.checkpoints += period_.checkpoints;
    credit(period_.regained);
    return cause;
  }

  /// Notes what sets the last stretch apart from ordinary training, before it is entered in the books.
  void note_conditions(Time trained) {
    const Layout& layout = allocation_.layout();
    outcome_.unprotected += period_.unprotected;
    if (layout.batch() < spec_.workload.training.global_batch && trained > Time{}) {
      outcome_.reduced_batch += trained;
      outcome_.smallest_batch = std::min(outcome_.smallest_batch.value_or(layout.batch()), layout.batch());
    }
    const Time gain = accounting_.live().overhead.degraded - period_.live.overhead.degraded;
    const std::optional<Layout>& first = ground_.plans.first_layout();
    if (gain <= Time{} || !first || layout == first ||
        nodes_of(spec_.workload, layout) > nodes_of(spec_.workload, *first))
      return;
    outcome_.layout_gain += gain;
    if (!outcome_.faster_layout) outcome_.faster_layout = layout;
  }

  std::optional<Seconds> checkpoint_every() const {
    const std::optional<policy::Interval>& interval = configuration_->interval();
    if (!interval) return std::nullopt;
    return std::max(interval->time, ground_.plans.send_cycle(*configuration_).per_step() *
                                        static_cast<double>(interval->steps));
  }

  /// A failure at a set time could as well have come anywhere between two of the versions that it goes back
  /// to.
  void note_luck(const state::RestorePoint& fallback) {
    if (spec_.is_random() || !timeline_.struck()) return;
    Seconds window = to_seconds(ground_.plans.send_cycle(*configuration_).duration);
    if (!fallback.in_memory()) {
      const std::optional<Seconds> every = checkpoint_every();
      if (!every) return;
      const policy::CheckpointCost& cost = configuration_->checkpoint_cost();
      window = std::max(*every, cost.write - cost.stall);
      outcome_.reconfigurations.back().mean_lost_work = window / 2 + cost.write - cost.stall;
    }
    outcome_.lost_work_variance += window.value * window.value / 12;  // that of a uniform draw
  }

  /// What a step kept of its work before it was cut short was not lost after all, by the stops that cut it.
  void credit(Time regained) {
    lost_work_at_resume_ -= regained;
    for (auto stop = outcome_.reconfigurations.rbegin();
         stop != outcome_.reconfigurations.rend() && regained > Time{}; ++stop) {
      const Time part = std::min(regained, stop->time[Phase::lost_work]);
      stop->time[Phase::lost_work] -= part;
      regained -= part;
    }
  }

  /// The one that ends the run, if the job stays in its layout.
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

  Bearings bearings(state::Version version, const state::StateStore* store) const {
    const std::optional<Time>& end = spec_.until.time;
    return {configuration_, store, end ? std::optional(to_seconds(*end - timeline_.now())) : std::nullopt,
            version, last_version()};
  }

  /// A failure stops the job at once, and a planned change at the step's end.
  std::optional<Cause> drive(Trainer& trainer, state::Version last) {
    while (!timeline_.over() && !timeline_.struck()) {
      const std::optional<Cause> planned =
          ground_.navigator.planned_change(bearings(trainer.version(), nullptr));
      if (!planned) trainer.run(timeline_.next_time(), last);
      const bool ready =
          planned && (trainer.is_between_steps(timeline_.now()) || trainer.finish(timeline_.next_time()));
      const bool finished = trainer.version() == last;
      if (ready || finished) {
        timeline_.train_to(trainer.now());
        return finished || timeline_.over() ? std::nullopt : planned;
      }
      const std::size_t before = timeline_.incidents();
      timeline_.train_to_next(trainer.version());
      if (timeline_.incidents() > before) pass_on(timeline_.last_changes(), trainer);
    }
    return timeline_.over() ? std::nullopt : std::optional(Cause::failure);
  }

  /// Tells the trainer of what does not stop it.
  void pass_on(const faults::ClusterChanges& changes, Trainer& trainer) {
    ground_.navigator.reconsider();
    if (!changes.slowed.empty()) trainer.set_slow(allocation_.slow_places(), timeline_.now());
    const auto doomed = [&](int node) {
      return allocation_.place_of(node) >= 0 && ground_.injector.is_warned(node);
    };
    if (configuration_->saving.on_notice && std::ranges::any_of(changes.warned, doomed))
      trainer.checkpoint_early(timeline_.now());
  }

  /// Returns whether training can go on.
  bool reconfigure(Cause cause) {
    timeline_.begin_reconfiguration(cause, accounting_.live().version);
    outcome_.reconfigurations.back().unprotected = period_.ends_unprotected;
    incidents_at_stop_ = timeline_.incidents();
    bool done = false;
    while (!done && !timeline_.over()) done = attempt();
    // What the failure destroyed is lost even if the run ends before training resumes.
    if (!done && timeline_.struck())
      accounting_.go_back_to(what_survives().fall_back(configuration_->replication).version);
    outcome_.reconfigurations.back().time[Phase::lost_work] = accounting_.lost_work() - lost_work_at_resume_;
    if (timeline_.struck()) ++outcome_.interruptions;
    if (done && cause != Cause::failure) ++outcome_.resizes;
    return done;
  }

  /// One try at going on, from the ledger as it stands. Another failure ends it.
  bool attempt() {
    if (!(timeline_.struck() ? detect() : save_if_needed())) return false;
    if (timeline_.incidents() > incidents_at_stop_) ground_.navigator.reconsider();
    const std::optional<Layout> layout = ground_.await_layout([&] { return bearings_at_rest(); });
    if (!layout) return false;

    Course course = chart_course(ground_.plans, allocation_, *configuration_, what_survives(), *layout);
    timeline_.watch(course.nodes, course.senders);
    if (!carry_out(course)) return false;
    note_luck(course.fallback);
    resumption_ = resume_step(course);
    accounting_.go_back_to(course.fallback.version);
    accounting_.store() = course.store;
    if (const Configuration* left = std::exchange(configuration_, course.to); left != course.to) {
      left->steps->release_graph();
      left->bare_steps->release_graph();
    }
    record(course);
    allocation_.move_to(*layout, std::move(course.nodes));
    timeline_.take_losses();  // none was of a node that the job has now
    return true;
  }

  bool detect() {
    return timeline_.pass(Phase::detect, to_time(policy_.recovery.detect)) && timeline_.end_instant();
  }

  const state::StateStore& what_survives() {
    const Timeline::Losses losses = timeline_.take_losses();
    for (const int node : losses.failed) {
      if (const int place = allocation_.place_of(node); place >= 0) accounting_.store().lose(place);
    }
    for (const int node : losses.crashed) {
      if (const int place = allocation_.place_of(node); place >= 0) accounting_.store().crash(place);
    }
    return accounting_.store();
  }

  /// A job goes through storage even for a planned change if it may not read from its own GPUs, or gives them
  /// up.
  bool save_if_needed() {
    const bool keeps_state =
        configuration_->replication.uses_peers &&
        !ground_.navigator.suspends(bearings(accounting_.live().version, &accounting_.store()));
    if (keeps_state || is_saved()) return true;
    if (!timeline_.pass(Phase::checkpoint, configuration_->save_time())) return false;
    accounting_.store().commit_checkpoint(accounting_.live().version);
    ++outcome_.checkpoints;
    return true;
  }

  /// Of a job that stands still. One that has no layout for its size gives up its nodes, and all that they
  /// hold.
  Bearings bearings_at_rest() {
    const Bearings now = bearings(accounting_.live().version, &what_survives());
    if (!ground_.navigator.suspends(now)) return now;
    for (int place = 0; place < std::ssize(allocation_.nodes()); ++place) accounting_.store().lose(place);
    timeline_.watch({});
    return now;
  }

  bool is_saved() { return accounting_.store().checkpoint().value_or(0) == accounting_.live().version; }

  bool carry_out(const Course& course) {
    if (course.fallback.in_memory()) {
      if (!timeline_.pass(Phase::regroup, to_time(policy_.recovery.regroup))) return false;
      if (timeline_.pass(Phase::transfer, course.move)) return true;
      if (course.frees_early && timeline_.struck() && !timeline_.over()) accounting_.store().restart();
      return false;
    }
    accounting_.store().restart();
    return timeline_.pass(Phase::restart, to_time(policy_.recovery.restart)) &&
           timeline_.pass(Phase::load, course.move);
  }

  /// In an unchanged layout, a step that was cut short goes on from what its gradient sums cover.
  TrainingStart resume_step(const Course& course) const {
    TrainingStart next{.refill = course.refill};
    const Configuration& to = *course.to;
    const bool same_step = course.fallback.in_memory() && course.fallback.version == period_.live.version;
    if (!period_.coverage || !same_step || !course.damage ||
        (&to != configuration_ && to.replication != configuration_->replication))
      return next;
    next.start = resume_point(to.placement(), to.replication, *period_.coverage, period_.moment,
                              course.damage->gpus, course.damage->hosts);
    if (next.start != StepStart{}) next.spent = period_.spent;
    return next;
  }

  void record(const Course& course) {
    if (timeline_.struck()) ++outcome_.recoveries[static_cast<std::size_t>(course.fallback.source)];
    if (course.fallback.resets_optimizer) ++outcome_.optimizer_resets;
    outcome_.transfer_bytes += course.bytes;
    if (!timeline_.record_events()) return;
    Reconfiguration::Result result{course.fallback, timeline_.now(), course.to->layout()};
    if (course.nodes.size() <= Reconfiguration::most_listed) result.nodes = course.nodes;
    std::ranges::copy_if(course.nodes, std::back_inserter(result.added),
                         [&](int node) { return allocation_.place_of(node) < 0; });
    result.microbatch = resumption_.start.microbatch;
    result.bytes = course.bytes;
    result.storage_bytes = course.storage_bytes;
    outcome_.reconfigurations.back().result = std::move(result);
  }

  Ground& ground_;
  const policy::Policy& policy_;
  const planner::JobSpec& spec_;
  Outcome& outcome_;
  Allocation& allocation_;
  Timeline& timeline_;
  Time reference_step_;
  const Configuration* configuration_;
  TimeAccounting accounting_;
  TrainingStart resumption_;  // of the next stretch of training
  TrainingPeriod period_;     // the last one
  Time lost_work_at_resume_{};
  std::size_t incidents_at_stop_ = 0;
};

}  // namespace

Outcome run_job(PlanCache& plans, int run, bool record_events) {
  const std::optional<Layout>& layout = plans.first_layout();
  if (!layout) throw std::logic_error("a job cannot run without a layout");
  Ground ground(plans, *layout, run, record_events);
  if (ground.start()) Job(ground).run();
  ground.timeline.count_held_nodes();
  ground.outcome.elapsed = ground.timeline.now();
  return std::move(ground.outcome);
}

}  // namespace elsim::job
