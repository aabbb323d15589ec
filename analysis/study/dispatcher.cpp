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
  CaseGroup& group = groups_[item.subject().group];
  group.family = item.subject().family;
  if (group.items.empty()) waiting_.push_back(&group);
  group.runs_left += item.runs.size();
  group.items.push_back(std::move(item));
}

/// Ranks a group for an idle worker; lower is better. Returns nothing if the group is best left to its
/// current workers.
std::optional<int> Dispatcher::rank(const CaseGroup& group, int worker) const {
  if (group.workers.contains(worker)) return 0;
  if (group.workers.empty()) {
    if (group.family == affinities_[worker].family) return 1;
    return std::ranges::find(affinities_, group.family, &WorkerAffinity::family) == affinities_.end() ? 2 : 3;
  }
  if (group.later_runs == 0) return std::nullopt;
  const Seconds left =
      group.per_run() * static_cast<double>(group.runs_left) / static_cast<double>(group.workers.size());
  return left > group.warm_up ? std::optional(4) : std::nullopt;
}

Dispatcher::CaseGroup* Dispatcher::choose(int worker) {
  if (CaseGroup* own = affinities_[worker].group; own != nullptr && !own->items.empty()) return own;
  CaseGroup* best = nullptr;
  int best_rank = 0;
  for (CaseGroup* group : waiting_) {
    const std::optional<int> own_rank = rank(*group, worker);
    if (!own_rank) continue;
    if (best == nullptr || *own_rank < best_rank ||
        (*own_rank == best_rank && group->runs_left > best->runs_left)) {
      best = group;
      best_rank = *own_rank;
    }
  }
  return best;
}

WorkItem Dispatcher::take(CaseGroup& group, int worker) {
  const WorkerAffinity& affinity = affinities_[worker];
  // Two workers in a group start from opposite ends, so that they set up different cases.
  const std::string& first = group.items.front().subject().key;
  const bool taken = affinity.key != first &&
                     std::ranges::find(affinities_, first, &WorkerAffinity::key) != affinities_.end();
  const auto from = taken ? std::prev(group.items.end()) : group.items.begin();

  std::size_t count = 1;
  if (!affinity.warming && group.later_runs > 0)
    count = static_cast<std::size_t>(std::clamp(item_time / group.per_run(), 1.0, most_runs_per_item));
  const auto end = from->runs.begin() + static_cast<std::ptrdiff_t>(std::min(count, from->runs.size()));
  WorkItem item{from->point, from->policy, {from->runs.begin(), end}};
  from->runs.erase(from->runs.begin(), end);
  if (from->runs.empty()) group.items.erase(from);
  group.runs_left -= item.runs.size();
  if (group.items.empty()) waiting_.remove(&group);
  return item;
}

std::optional<WorkItem> Dispatcher::next(int worker) {
  CaseGroup* group = choose(worker);
  if (group == nullptr) return std::nullopt;
  WorkerAffinity& affinity = affinities_[worker];
  if (affinity.family != group->family) forget(worker);  // a worker keeps only one StepCache
  affinity.family = group->family;
  affinity.group = group;
  affinity.warming = group->workers.insert(worker).second;
  if (affinity.warming) affinity.groups.push_back(group);
  WorkItem item = take(*group, worker);
  affinity.key = item.subject().key;
  return item;
}

void Dispatcher::finished(int worker, std::size_t runs, Seconds time) {
  const WorkerAffinity& affinity = affinities_[worker];
  if (affinity.warming) {
    affinity.group->warm_up = time;
  } else {
    affinity.group->later_time += time;
    affinity.group->later_runs += runs;
  }
}

void Dispatcher::forget(int worker) {
  for (CaseGroup* group : affinities_[worker].groups) group->workers.erase(worker);
  affinities_[worker] = {};
}

}  // namespace elsim::study
