#include "sim/job/timeline.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

namespace elsim::job {
namespace {

// A job with no set end is given up after this many failures in which it got no further.
constexpr std::int64_t most_failures_without_progress = 20'000;
// Or after this many instants of its history, since faults on nodes that are down count as no failures.
constexpr std::int64_t most_instants_without_progress = 1'000'000;

}  // namespace

Timeline::Timeline(const faults::Until& until, faults::FaultInjector& injector, Allocation& allocation,
                   Outcome& outcome, bool record_events)
    : injector_(&injector),
      allocation_(&allocation),
      outcome_(&outcome),
      record_events_(record_events),
      timed_(until.time.has_value()),
      horizon_(until.time.value_or(longest_run)) {
  watch({});
}

Time Timeline::next_time() const { return std::min(injector_->next_time(), horizon_); }

void Timeline::watch(const std::vector<int>& nodes, const std::vector<int>& more) {
  count_held_nodes();
  watched_.assign(allocation_->cluster_size(), 0);
  for (const int node : nodes) watched_[node] = 1;
  watched_count_ = static_cast<int>(nodes.size());
  for (const int node : more) watched_count_ += std::exchange(watched_[node], 1) == 0 ? 1 : 0;
}

/// A resize releases the nodes beyond those that the job wants and its spares, once the job has left them.
void Timeline::count_held_nodes() {
  const int held = std::min(injector_->nodes_up(),
                            std::max(allocation_->wanted(), watched_count_) + allocation_->spares());
  outcome_->held += to_seconds(now_ - std::exchange(counted_until_, now_)) * held;
}

void Timeline::resume(const std::vector<int>& nodes) {
  watch(nodes);
  struck_ = false;
}

void Timeline::train_to_next(state::Version reached) {
  if (reached > furthest_) {
    furthest_ = reached;
    instants_since_furthest_ = 0;
    failures_at_furthest_ = outcome_->failures;
  }
  now_ = next_time();
  happen();
}

void Timeline::begin_reconfiguration(Cause cause, state::Version version) {
  if (!record_events_) outcome_->reconfigurations.clear();
  outcome_->reconfigurations.push_back(
      {now_, cause, record_events_ ? allocation_->layout() : Layout{}, version});
}

bool Timeline::pass(Phase phase, Time duration) {
  const Time end = now_ + duration;
  while (next_time() < end) {
    spend(phase, next_time() - now_);
    if (happen() || over()) return false;
  }
  spend(phase, end - now_);
  return true;
}

bool Timeline::end_instant() {
  while (!over() && next_time() == now_) {
    if (happen()) return false;
  }
  return true;
}

void Timeline::wait_for_next() {
  spend(Phase::waiting, next_time() - now_);
  happen();
}

void Timeline::stall(std::string reason) {
  // With a set end the rest is waiting, or a job that died early would look better than one that lived.
  while (timed_ && !over()) wait_for_next();
  outcome_->stalled = std::move(reason);
}

void Timeline::spend(Phase phase, Time duration) {
  now_ += duration;
  outcome_->time[phase] += duration;
  if (!outcome_->reconfigurations.empty()) outcome_->reconfigurations.back().time[phase] += duration;
}

/// Lets this instant of the history happen, and returns whether it hit a watched node.
bool Timeline::happen() {
  if (now_ == horizon_) {
    if (!timed_) outcome_->stalled = "it had not finished after ten years";
    return false;
  }
  count_held_nodes();
  faults::ClusterChanges changes = injector_->pop();
  if (changes.resize) allocation_->resize(*changes.resize);
  bool hit = false;
  for (const int node : changes.failed) {
    hit |= std::exchange(watched_[node], 0) != 0;
    losses_.failed.push_back(node);
  }
  for (const int node : changes.crashed) {
    hit |= watched_[node] != 0;
    losses_.crashed.push_back(node);
  }
  struck_ |= hit;
  outcome_->failures += std::ssize(changes.failed) + std::ssize(changes.crashed);
  if (!timed_ && outcome_->failures - failures_at_furthest_ >= most_failures_without_progress) {
    outcome_->stalled = fmt::format("it got no further in {} failures", most_failures_without_progress);
  } else if (!timed_ && ++instants_since_furthest_ >= most_instants_without_progress) {
    outcome_->stalled = fmt::format("it got no further in {} faults", most_instants_without_progress);
  } else if (!timed_ && outcome_->failures >= faults::most_failures) {
    outcome_->stalled = fmt::format("it had not finished after {} failures", faults::most_failures);
  } else if (!timed_ && incidents_ >= 3 * faults::most_failures) {  // a notice, the failure, the repair
    outcome_->stalled = fmt::format("it had not finished after {} incidents", 3 * faults::most_failures);
  }
  if (!changes.empty()) {
    ++incidents_;
    if (!record_events_) outcome_->incidents.clear();
    outcome_->incidents.push_back({now_, std::move(changes)});
  }
  return hit;
}

}  // namespace elsim::job
