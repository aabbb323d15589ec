#include "policies/response/eviction.hpp"

#include <algorithm>
#include <utility>

namespace elsim::policies {
namespace {

double speed_of(int node, const policy::JobView& job) {
  const auto slow = job.slow_nodes().find(node);
  return slow == job.slow_nodes().end() ? 1 : std::min(slow->second.compute, slow->second.links);
}

}  // namespace

scenario::Key Eviction::key() {
  using scenario::Format;
  return {
      "evict",
      {{"below", Format::number, scenario::unset,
        "A node is slow while its GPUs or its links run below this share of full speed."},
       {"after", Format::time, "1min", "How long a node must have been slow."},
       {"failures", Format::count, scenario::unset, "How often a node must have failed, crashed or hung."}},
      scenario::off,
      "When the job [leaves a bad node](recovery.md#eviction)."};
}

Eviction::Eviction(const scenario::Value& option) {
  if (!option) return;
  if (!option["below"] && !option["failures"])
    option.fail("expected `below` or `failures`, such as {below: 0.75, after: 1min}");
  if (option["failures"]) most_failures_ = option["failures"].count(1'000'000);
  if (option["after"] && !option["below"]) option["after"].fail("goes only with below");
  if (!option["below"]) return;
  below_ = option["below"].share(scenario::Zero::refused);
  after_ = option["after"].time();
}

policy::Actions Eviction::note(const policy::Events& events, const policy::JobView& job) {
  policy::Actions timers;
  const auto count = [&](const std::vector<int>& nodes) {
    for (const int node : nodes) ++failures_[node];
  };
  for (const policy::Event& event : events) {
    if (const auto* change = std::get_if<policy::SpeedChanged>(&event)) {
      for (const int node : change->nodes) {
        if (speed_of(node, job) >= below_) {
          slow_since_.erase(node);
        } else if (slow_since_.try_emplace(node, job.progress().now).second && after_ > Seconds{}) {
          timers = {policy::SetTimer{after_}};
        }
      }
    }
    if (!most_failures_) continue;
    if (const auto* spares = std::get_if<policy::SparesFailed>(&event)) count(spares->nodes);
    if (const auto* fault = std::get_if<policy::FaultDetected>(&event)) {
      count(fault->nodes);
      is_interrupted_ = true;
    }
    if (const auto* end = std::get_if<policy::RecoveryEnded>(&event);
        end != nullptr && std::exchange(is_interrupted_, false)) {
      ++interruptions_;
      lost_ += to_seconds(end->actual.time.total()) +
               job.present_step() * static_cast<double>(end->actual.steps_lost);
    }
  }
  return timers;
}

/// A slow node is worth what it leaves of the job's speed. One that fails often is taken to go on failing at
/// the same rate, and each failure to cost what the job's interruptions have cost on average.
std::vector<Eviction::Unwanted> Eviction::unwanted(const policy::JobView& job) const {
  std::vector<Unwanted> all;
  const policy::Progress& progress = job.progress();
  for (const auto& [node, since] : slow_since_) {
    if (progress.now < since + to_time(after_) || !job.is_up(node)) continue;
    const bool is_measured = progress.state != policy::JobState::starting && job.place_of(node) >= 0;
    all.push_back({is_measured ? job.present_step() / job.slowed_step() : speed_of(node, job), node});
  }
  for (const auto& [node, failures] : failures_) {
    if (failures < most_failures_ || !job.is_up(node)) continue;
    const Seconds cost = lost_ * failures / std::max(interruptions_, 1);
    all.push_back({std::max(1 - cost / to_seconds(progress.now + Time{1}), 0.0), node});
  }
  std::ranges::sort(all);
  return all;
}

}  // namespace elsim::policies
