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
    if (!has(node)) free_.insert(node);
  }
}

SlowNodes Allocation::slow_places() const {
  SlowNodes slow;
  for (const auto& [node, speed] : injector_->slow_nodes()) {
    if (has(node)) slow[place_of(node)] = speed;
  }
  return slow;
}

bool Allocation::is_usable(int node, const policy::NodeLimits& limits) const {
  return injector_->is_up(node) && !std::ranges::binary_search(limits.avoid, node) &&
         (!limits.only || has(node) || std::ranges::binary_search(*limits.only, node));
}

std::vector<int> Allocation::lowest_free(std::ptrdiff_t count, const policy::NodeLimits& limits,
                                         const std::set<int>& taken) const {
  const auto lowest_of = [&](const auto& sorted) {
    std::vector<int> found;
    for (auto node = sorted.begin(); node != sorted.end() && std::ssize(found) < count; ++node) {
      if (!has(*node) && is_usable(*node, limits) && !taken.contains(*node)) found.push_back(*node);
    }
    return found;
  };
  return limits.only ? lowest_of(*limits.only) : lowest_of(free_);
}

int Allocation::usable_nodes(const policy::NodeLimits& limits) const {
  if (limits.only) {
    return static_cast<int>(nodes().size() - unusable_places(limits).size() +
                            lowest_free(std::ssize(free_), limits, {}).size());
  }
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
    if (has(node) && is_usable(node, limits)) places.push_back(place_of(node));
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
      if (has(node) || !usable(node) || !taken.insert(node).second) continue;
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

NodeList::Change Allocation::change_to(const Draft& draft, const NumberRuns& numbers) const {
  const auto places = static_cast<int>(nodes().size());
  NumberRuns sources;
  std::vector<int> added;
  for (auto [first, end] : numbers.empty() ? std::vector{NumberRuns::Run{0, places}} : numbers.runs()) {
    for (const auto& [number, node] :
         std::ranges::subrange(draft.newcomers.lower_bound(first), draft.newcomers.lower_bound(end))) {
      sources.append({std::exchange(first, number + 1), number});
      const int source = places + static_cast<int>(added.size());
      sources.append({source, source + 1});
      added.push_back(node);
    }
    sources.append({first, end});
  }
  return list_.change_from(std::move(sources), std::move(added));
}

Allocation::Draft Allocation::draft(const Layout& layout, const policy::NodeLimits& limits) const {
  Draft draft;
  const auto places = static_cast<int>(nodes().size());
  const std::vector<int> unusable = unusable_places(limits);
  const std::vector<int> dropped = places_beyond_limit(limits, places - static_cast<int>(unusable.size()));
  std::set<int> leaving(unusable.begin(), unusable.end());
  leaving.insert(dropped.begin(), dropped.end());
  std::set<int> taken;  // the nodes that join
  const auto offered = [&] { return places - std::ssize(leaving) + std::ssize(taken); };
  int numbers = places;
  // A node that leaves while it is up keeps its number, since its state is still read.
  const auto take = [&](int node, int number) {
    if (number >= places || injector_->is_up(nodes()[number])) number = numbers++;
    draft.newcomers[number] = node;
    taken.insert(node);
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
  for (const int node : lowest_free(needed - offered(), limits, taken)) {
    gap = std::find_if(gap, unusable.end(), [&](int place) {
      return !injector_->is_up(nodes()[place]) && !draft.newcomers.contains(place);
    });
    take(node, gap == unusable.end() ? places : *gap);
  }
  if (plans_->is_rack_aware()) draft.offer.racks = plans_->racks_of(nodes_at(draft, numbers_below(numbers)));
  if (layout == layout_ && numbers == places && offered() == places) return draft;

  for (const auto& [number, _] : draft.newcomers) leaving.erase(number);
  leaving.insert(numbers);
  for (int first = 0; const int end : leaving)
    draft.offer.candidates.append({std::exchange(first, end + 1), end});
  draft.offer.places = fixed_places(layout, draft);
  return draft;
}

/// Returns the candidate for each node of the layout, where that is not left to the search for the fewest
/// bytes.
std::vector<int> Allocation::fixed_places(const Layout& layout, const Draft& draft) const {
  ParallelOptions rescheduled = layout_.options;
  rescheduled.schedule = layout.options.schedule;
  // If only the schedule or the vacancies change, every node that stays keeps its ranks.
  if (layout.pipelines == layout_.pipelines && layout.options == rescheduled && layout.ep == layout_.ep) {
    std::vector<int> places = numbers_below(nodes().size());
    for (const int node : layout_.vacant) places.insert(places.begin() + node, -1);
    for (const int node : layout.vacant | std::views::reverse) places.erase(places.begin() + node);
    return transfer::fill_gaps(std::move(places), draft.offer.candidates.list());
  }
  // Scripted events and racks refer to particular nodes, so a job that is back on its first nodes gives each
  // the ranks that it started with.
  if (layout != plans_->layouts().first_layout() ||
      (plans_->spec().events.empty() && !plans_->is_rack_aware()))
    return {};
  const std::vector<int> candidates = draft.offer.candidates.list();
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
