#include "analysis/study/dispatcher.hpp"

#include <algorithm>

namespace elsim::study {
namespace {

// The target duration of a work item. It is long enough to make the cost of a request negligible, and short
// enough for the workers to finish at about the same time.
constexpr Seconds item_time{0.05};
constexpr double most_runs_per_item = 500;

}  // namespace

void Dispatcher::add(WorkItem item) {
  Lane& lane = lanes_[item.subject().lane];
  lane.family = item.subject().family;
  if (lane.items.empty()) waiting_.push_back(&lane);
  lane.runs_left += item.runs.size();
  lane.items.push_back(std::move(item));
}

/// Ranks a lane for an idle worker; lower is better. Returns nothing if the lane is best left to its current
/// workers.
std::optional<int> Dispatcher::rank(const Lane& lane, int worker) const {
  if (lane.workers.contains(worker)) return 0;
  if (lane.workers.empty()) {
    if (lane.family == affinities_[worker].family) return 1;
    return std::ranges::find(affinities_, lane.family, &WorkerAffinity::family) == affinities_.end() ? 2 : 3;
  }
  if (lane.later_runs == 0) return std::nullopt;
  const Seconds left =
      lane.per_run() * static_cast<double>(lane.runs_left) / static_cast<double>(lane.workers.size());
  return left > lane.warm_up ? std::optional(4) : std::nullopt;
}

Dispatcher::Lane* Dispatcher::choose(int worker) {
  if (Lane* own = affinities_[worker].lane; own != nullptr && !own->items.empty()) return own;
  Lane* best = nullptr;
  int best_rank = 0;
  for (Lane* lane : waiting_) {
    const std::optional<int> its = rank(*lane, worker);
    if (!its) continue;
    const bool longer = best != nullptr && *its == best_rank && lane->runs_left > best->runs_left;
    if (best == nullptr || *its < best_rank || longer) {
      best = lane;
      best_rank = *its;
    }
  }
  return best;
}

WorkItem Dispatcher::take(Lane& lane, int worker) {
  const WorkerAffinity& affinity = affinities_[worker];
  // Two workers in a lane start from opposite ends, so that they set up different cases.
  const std::string& first = lane.items.front().subject().key;
  const bool taken = affinity.key != first &&
                     std::ranges::find(affinities_, first, &WorkerAffinity::key) != affinities_.end();
  const auto from = taken ? std::prev(lane.items.end()) : lane.items.begin();

  std::size_t count = 1;
  if (!affinity.warming && lane.later_runs > 0)
    count = static_cast<std::size_t>(std::clamp(item_time / lane.per_run(), 1.0, most_runs_per_item));
  const auto end = from->runs.begin() + static_cast<std::ptrdiff_t>(std::min(count, from->runs.size()));
  WorkItem item{from->point, from->policy, {from->runs.begin(), end}};
  from->runs.erase(from->runs.begin(), end);
  if (from->runs.empty()) lane.items.erase(from);
  lane.runs_left -= item.runs.size();
  if (lane.items.empty()) waiting_.remove(&lane);
  return item;
}

std::optional<WorkItem> Dispatcher::next(int worker) {
  Lane* lane = choose(worker);
  if (lane == nullptr) return std::nullopt;
  WorkerAffinity& affinity = affinities_[worker];
  if (affinity.family != lane->family) forget(worker);  // a worker keeps only one StepCache
  affinity.family = lane->family;
  affinity.lane = lane;
  affinity.warming = lane->workers.insert(worker).second;
  if (affinity.warming) affinity.lanes.push_back(lane);
  WorkItem item = take(*lane, worker);
  affinity.key = item.subject().key;
  return item;
}

void Dispatcher::finished(int worker, std::size_t runs, Seconds time) {
  const WorkerAffinity& affinity = affinities_[worker];
  if (affinity.warming) {
    affinity.lane->warm_up = time;
  } else {
    affinity.lane->later_time += time;
    affinity.lane->later_runs += runs;
  }
}

void Dispatcher::forget(int worker) {
  for (Lane* lane : affinities_[worker].lanes) lane->workers.erase(worker);
  affinities_[worker] = {};
}

}  // namespace elsim::study
