#include "sim/job/allocation.hpp"

#include "sim/base/invariant.hpp"
#include "sim/base/lists.hpp"
#include "sim/layout/nvlink_groups.hpp"
#include "sim/transfer/assignment.hpp"

namespace elsim::job {

Allocation::Allocation(recovery::PlanCache& plans, const faults::FaultInjector& injector, Layout layout)
    : plans_(&plans),
      injector_(&injector),
      layout_(std::move(layout)),
      first_nodes_(starting_nodes(plans.workload(), layout_)),
      list_(plans.workload().cluster.all_nodes()),
      wanted_(plans.workload().cluster.nodes) {
  list_.apply(change_to(first_nodes_));
  for (int node = 0; node < plans.workload().cluster.all_nodes(); ++node) {
    if (place_of(node) < 0) free_.insert(node);
  }
}

SlowNodes Allocation::slow_places() const {
  SlowNodes slow;
  for (const auto& [node, speed] : injector_->slow_nodes()) {
    if (place_of(node) >= 0) slow[place_of(node)] = speed;
  }
  return slow;
}

int Allocation::usable_nodes(const policy::NodeLimits& limits) const {
  const auto is_up = [&](int node) { return injector_->is_up(node); };
  return injector_->nodes_up() - static_cast<int>(std::ranges::count_if(limits.avoid, is_up));
}

int Allocation::available(const policy::NodeLimits& limits) const {
  return std::min({usable_nodes(limits), limits.most, wanted_});
}

/// Returns the places of the job's nodes that are down or to be avoided, in ascending order.
std::vector<int> Allocation::unusable_places(const policy::NodeLimits& limits) const {
  std::vector<int> places;
  std::ranges::set_union(injector_->down(), limits.avoid, std::back_inserter(places));
  for (int& node : places) node = place_of(node);
  std::erase(places, -1);
  std::ranges::sort(places);
  return places;
}

/// Of the job's `usable` nodes, returns the places of the highest-numbered ones, which it has too many.
std::vector<int> Allocation::places_beyond_limit(const policy::NodeLimits& limits, int usable) const {
  std::vector<int> places;
  for (int node = plans_->workload().cluster.all_nodes() - 1;
       usable - std::ssize(places) > std::min(limits.most, wanted_); --node) {
    if (place_of(node) >= 0 && is_usable(node, limits)) places.push_back(place_of(node));
  }
  return places;
}

/// For each place of the first layout that lacks a node from the rack that it started in, finds a free one.
/// A node that is merely in the wrong rack is replaced only while no other node is missing.
std::map<int, int> Allocation::replacements_in_rack(const policy::NodeLimits& limits) const {
  if (!plans_->is_rack_aware() || layout_ != plans_->layouts().first_layout()) return {};
  const Cluster& cluster = plans_->workload().cluster;
  const int size = cluster.racks.nodes;
  const auto usable = [&](int node) { return is_usable(node, limits); };
  const bool has_gaps = !unusable_places(limits).empty();
  std::map<int, int> found;
  std::set<int> taken;
  for (int place = 0; place < std::ssize(nodes()); ++place) {
    const int rack = first_nodes_[place] / size;
    if (usable(nodes()[place]) &&
        (nodes()[place] / size == rack || has_gaps || !cluster.racks.placement_matters()))
      continue;
    for (int node = rack * size; node < std::min((rack + 1) * size, cluster.all_nodes()); ++node) {
      if (place_of(node) >= 0 || !usable(node) || !taken.insert(node).second) continue;
      found[place] = node;
      break;
    }
    // Moving only some of an NVLink group's nodes would split it.
    if (cluster.racks.nvlink && !has_gaps && !found.contains(place)) return {};
  }
  return found;
}

bool Allocation::can_return_to_racks(const policy::NodeLimits& limits) const {
  return plans_->workload().cluster.racks.placement_matters() && !replacements_in_rack(limits).empty();
}

std::vector<int> Allocation::nodes_at(const Draft& draft, std::vector<int> numbers) const {
  const int lowest =
      draft.newcomers.empty() ? std::numeric_limits<int>::max() : draft.newcomers.begin()->first;
  for (int& number : numbers) {
    const auto newcomer = number < lowest ? draft.newcomers.end() : draft.newcomers.find(number);
    number = newcomer == draft.newcomers.end() ? nodes()[number] : newcomer->second;
  }
  return numbers;
}

Allocation::Draft Allocation::draft(const Layout& layout, const policy::NodeLimits& limits) const {
  Draft draft;
  const auto places = static_cast<int>(nodes().size());
  const std::vector<int> unusable = unusable_places(limits);
  const std::vector<int> dropped = places_beyond_limit(limits, places - static_cast<int>(unusable.size()));
  std::set<int> leaving(unusable.begin(), unusable.end());
  leaving.insert(dropped.begin(), dropped.end());
  std::map<int, int> taken;  // the number of each node that joins
  const auto offered = [&] { return places - std::ssize(leaving) + std::ssize(taken); };
  int numbers = places;
  // A node that leaves while it is up keeps its number, since its state is still read.
  const auto take = [&](int node, int number) {
    if (number >= places || injector_->is_up(nodes()[number])) number = numbers++;
    draft.newcomers[taken[node] = number] = node;
  };
  if (layout == layout_) {
    for (const auto& [place, node] : replacements_in_rack(limits)) {
      leaving.insert(place);
      take(node, place);
    }
  }
  // A new layout whose NVLink groups span nodes may need particular racks, so it is offered every free node.
  const Workload& workload = plans_->workload();
  const bool chooses = layout != layout_ && workload.cluster.racks.placement_matters() &&
                       has_wide_nvlink_groups(workload, layout);
  const std::ptrdiff_t needed =
      chooses ? usable_nodes(limits) - std::ssize(dropped) : nodes_of(workload, layout);
  auto gap = unusable.begin();
  for (auto node = free_.begin(); offered() < needed; ++node) {
    if (!is_usable(*node, limits) || taken.contains(*node)) continue;
    gap = std::find_if(gap, unusable.end(), [&](int place) {
      return !injector_->is_up(nodes()[place]) && !draft.newcomers.contains(place);
    });
    take(*node, gap == unusable.end() ? places : *gap);
  }
  if (plans_->is_rack_aware()) draft.offer.racks = plans_->racks_of(nodes_at(draft, numbers_below(numbers)));
  if (layout == layout_ && numbers == places && offered() == places) return draft;

  std::vector<int>& candidates = draft.offer.candidates;
  candidates.reserve(offered());
  leaving.insert(places);
  for (int first = 0; const int end : leaving) {
    const auto staying = std::views::iota(std::exchange(first, end + 1), end);
    candidates.resize(candidates.size() + staying.size());
    std::ranges::copy(staying, candidates.end() - std::ssize(staying));
  }
  for (const auto& [_, number] : taken)
    candidates.insert(std::ranges::upper_bound(candidates, number), number);
  draft.offer.places = fixed_places(layout, draft);
  return draft;
}

/// Returns the candidate for each node of the layout, where that is not left to the search for the fewest
/// bytes.
std::vector<int> Allocation::fixed_places(const Layout& layout, const Draft& draft) const {
  const std::vector<int>& candidates = draft.offer.candidates;
  ParallelOptions rescheduled = layout_.options;
  rescheduled.schedule = layout.options.schedule;
  // If only the schedule or the vacancies change, every node that stays keeps its ranks.
  if (layout.pipelines == layout_.pipelines && layout.options == rescheduled && layout.ep == layout_.ep) {
    std::vector<int> places = numbers_below(nodes().size());
    for (const int node : layout_.vacant) places.insert(places.begin() + node, -1);
    for (const int node : layout.vacant | std::views::reverse) places.erase(places.begin() + node);
    return transfer::fill_gaps(std::move(places), candidates);
  }
  // Scripted events and racks refer to particular nodes, so a job that is back on its first nodes gives each
  // the ranks that it started with.
  if (layout != plans_->layouts().first_layout() ||
      (plans_->spec().events.empty() && !plans_->is_rack_aware()))
    return {};
  std::map<int, int> numbers;
  for (std::size_t i = 0; const int node : nodes_at(draft, candidates)) numbers[node] = candidates[i++];
  std::vector<int> places = first_nodes_;
  for (int& node : places) {
    if (!numbers.contains(node)) return {};
    node = numbers[node];
  }
  return places;
}

void Allocation::move_to(const Layout& layout, const NodeList::Change& change) {
  layout_ = layout;
  list_.apply(change);
  for (const int node : change.added) free_.erase(node);
  free_.insert(change.removed.begin(), change.removed.end());
  ensure(unusable_places({}).empty(), "the job resumes only on nodes that are up");
}

}  // namespace elsim::job
