#include "sim/job/timeline.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "sim/base/invariant.hpp"

namespace elsim::job {
namespace {

// A run without a time limit is given up after this many failures in which the job reached no new step.
constexpr std::int64_t most_failures_without_progress = 20'000;
constexpr std::int64_t most_maintenances_without_progress = 1000;
// A fault on a node that is already down counts as no failure, so the instants are limited as well.
constexpr std::int64_t most_instants_without_progress = 1'000'000;
// A failure can make three incidents: its notice, the failure itself and the repair.
constexpr std::int64_t most_incidents = 3 * faults::most_failures;

}  // namespace

Timeline::Timeline(const planner::JobSpec& spec, const policy::RecoverySpec& recovery,
                   faults::FaultInjector& injector, Allocation& allocation, Outcome& outcome, Detail detail)
    : cluster_(&spec.workload.cluster),
      recovery_(&recovery),
      injector_(&injector),
      allocation_(&allocation),
      outcome_(&outcome),
      detail_(detail),
      timed_(spec.until.time.has_value()),
      horizon_(spec.until.time.value_or(longest_run)) {}

bool Timeline::is_watched(int node) const {
  return ((allocation_->has(node) && !std::ranges::binary_search(unwatched_, node)) ||
          std::ranges::binary_search(also_watched_, node)) &&
         !lost_.contains(node);
}

Time Timeline::next_time() const {
  return std::min({injector_->next_time(), timers_.empty() ? never : timers_.begin()->first, horizon_});
}

bool Timeline::is_flapping() const {
  return std::ranges::any_of(injector_->flapping(), [&](int node) { return is_watched(node); });
}

std::vector<state::Version> Timeline::clean_versions() const {
  std::vector<state::Version> all = corruptions_.clean_versions();
  if (losses_.last_clean) all.push_back(*losses_.last_clean);
  return all;
}

void Timeline::watch(const NodeList::Change& change, const std::vector<int>& more) {
  count_held_nodes();
  lost_.clear();
  unwatched_ = change.removed;
  also_watched_ = change.added;
  std::ranges::sort(also_watched_);
  const auto joining = std::ssize(also_watched_);
  std::vector<int> others;
  std::ranges::copy_if(more, std::back_inserter(others), [&](int node) { return !is_watched(node); });
  also_watched_.insert(also_watched_.end(), others.begin(), others.end());
  std::ranges::sort(also_watched_);
  watched_count_ = change.sources.size() + static_cast<int>(std::ssize(also_watched_) - joining);
}

/// After a resize, the nodes beyond the wanted ones and the spares are released once the job has left them.
void Timeline::count_held_nodes() {
  const int held =
      std::min(injector_->nodes_up(), std::max(allocation_->wanted(), watched_count_) + cluster_->spares);
  outcome_->held += to_seconds(now_ - std::exchange(counted_until_, now_)) * held;
}

void Timeline::resume() {
  watch(allocation_->no_change());
  first_fault_.reset();
}

void Timeline::train_to_next(state::Version reached) {
  if (reached > furthest_) {
    furthest_ = reached;
    instants_since_furthest_ = maintenances_since_furthest_ = 0;
    failures_at_furthest_ = outcome_->failures;
  }
  advance_to(next_time());
  apply_due();
}

void Timeline::begin_reconfiguration(policy::Cause cause, state::Version version) {
  if (!records(Detail::stops)) outcome_->reconfigurations.clear();
  outcome_->reconfigurations.push_back(
      {now_, cause, records(Detail::run_log) ? allocation_->layout() : Layout{}, version});
}

bool Timeline::pass(Phase phase, Time duration) {
  const Time end = now_ + duration;
  while (next_time() < end) {
    spend(phase, next_time() - now_);
    if (apply_due() || over()) return false;
  }
  spend(phase, end - now_);
  return true;
}

bool Timeline::end_instant() {
  while (!over() && next_time() == now_) {
    if (apply_due()) return false;
  }
  return true;
}

void Timeline::wait_for_next() {
  spend(Phase::waiting, next_time() - now_);
  apply_due();
}

void Timeline::stall(std::string reason) {
  // A run with a time limit waits for it, or a job that died early would look better than one that lived.
  while (timed_ && !over()) wait_for_next();
  outcome_->stalled = std::move(reason);
}

void Timeline::advance_to(Time moment) {
  ensure(moment >= now_, "time never decreases");
  now_ = moment;
}

void Timeline::spend(Phase phase, Time duration) {
  advance_to(now_ + duration);
  outcome_->time[phase] += duration;
  if (outcome_->reconfigurations.empty()) return;
  Reconfiguration& stop = outcome_->reconfigurations.back();
  stop.time[phase] += duration;
  if (!records(Detail::run_log) || duration == Time{}) return;
  if (stop.spans.empty() || stop.spans.back().first != phase) stop.spans.emplace_back(phase, Time{});
  stop.spans.back().second += duration;
}

/// Applies the timers and the faults that are due now, and returns whether a watched node was hit.
bool Timeline::apply_due() {
  if (now_ == horizon_) {
    if (!timed_) outcome_->stalled = "it had not finished after ten years";
    return false;
  }
  while (timers_.contains(now_)) post(std::move(timers_.extract(timers_.begin()).mapped()));
  if (injector_->next_time() > now_) return false;
  count_held_nodes();
  faults::ClusterChanges changes = injector_->pop();
  const bool hit = note_losses(changes);
  if (!changes.joined.empty()) post(policy::NodesReady{changes.joined});
  if (!changes.warned.empty()) post(policy::PreemptionNotice{changes.warned});
  if (!changes.slowed.empty()) post(policy::SpeedChanged{changes.slowed});
  if (changes.maintenance) {
    maintenance_ = std::max(maintenance_, changes.maintenance);
    ++maintenances_since_furthest_;
  }
  if (changes.resize) {
    allocation_->resize(*changes.resize);
    post(policy::ResizeRequested{*changes.resize});
  }
  if (!timed_) give_up_if_stuck();
  if (changes.empty()) return false;
  ++incidents_;
  if (records(Detail::stops)) outcome_->incidents.push_back({now_, std::move(changes)});
  return hit;
}

/// Notes the state that faults have destroyed or spoilt, and returns whether that interrupts the job.
bool Timeline::note_losses(const faults::ClusterChanges& changes) {
  using enum faults::FaultClass;
  std::vector<int> hit;
  std::vector<int> others;
  std::optional<faults::FaultClass> soonest;
  const auto note = [&](int node, bool hits, faults::FaultClass fault) {
    (hits ? hit : others).push_back(node);
    if (hits && (!soonest || recovery_->detection(fault) < recovery_->detection(*soonest))) soonest = fault;
  };
  const auto has = [](const std::vector<int>& nodes, int node) {
    return std::ranges::count(nodes, node) > 0;
  };
  for (const int node : changes.corrupted) corruptions_.begin(node);
  for (const int node : changes.noticed) {
    const std::optional<state::Version> clean = corruptions_.notice(node);
    if (!clean) continue;
    losses_.last_clean = std::min(*clean, losses_.last_clean.value_or(*clean));
    // The job has to go back even if it has left that node.
    if (!is_watched(node)) note(node, true, corrupt);
  }
  for (const int node : changes.failed) {
    const faults::FaultClass fault = has(changes.flapped, node) ? flap : fail;
    note(node, is_watched(node), has(changes.noticed, node) ? corrupt : fault);
    lost_.insert(node);
    losses_.failed.push_back(node);
  }
  for (const auto& [nodes, fault] : {std::pair(&changes.crashed, crash), std::pair(&changes.hung, hang)}) {
    for (const int node : *nodes) note(node, is_watched(node), fault);
    losses_.crashed.insert(losses_.crashed.end(), nodes->begin(), nodes->end());
  }
  outcome_->failures += std::ssize(changes.failed) + std::ssize(changes.crashed) + std::ssize(changes.hung);
  if (!others.empty()) post(policy::SparesFailed{std::move(others)});
  if (soonest) note_hit(*soonest, std::move(hit));
  return soonest.has_value();
}

/// A further failure or crash starts the detection again, since the job has to find out which nodes are left.
/// Any other fault cannot put off a detection that is under way.
void Timeline::note_hit(faults::FaultClass fault, std::vector<int> nodes) {
  const Time noticed = now_ + to_time(recovery_->detection(fault));
  const bool restarts = fault == faults::FaultClass::fail || fault == faults::FaultClass::crash;
  detected_at_ =
      restarts || !interrupted() || detected_at_ <= now_ ? noticed : std::min(detected_at_, noticed);
  last_fault_at_ = now_;
  if (!first_fault_) first_fault_ = fault;
  // The job does not call its policy before the detection time has passed, so the event can be queued now.
  post(policy::FaultDetected{std::move(nodes), fault});
}

void Timeline::give_up_if_stuck() {
  if (outcome_->failures - failures_at_furthest_ >= most_failures_without_progress) {
    outcome_->stalled = fmt::format("it got no further in {} failures", most_failures_without_progress);
  } else if (maintenances_since_furthest_ >= most_maintenances_without_progress) {
    outcome_->stalled =
        "each maintenance falls due before the job has restarted from the last one and made a step";
  } else if (++instants_since_furthest_ >= most_instants_without_progress) {
    outcome_->stalled = fmt::format("it got no further in {} faults", most_instants_without_progress);
  } else if (outcome_->failures >= faults::most_failures) {
    outcome_->stalled = fmt::format("it had not finished after {} failures", faults::most_failures);
  } else if (incidents_ >= most_incidents) {
    outcome_->stalled = fmt::format("it had not finished after {} incidents", most_incidents);
  }
}

}  // namespace elsim::job
