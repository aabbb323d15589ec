#include "sim/job/allocation.hpp"

#include <set>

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
      nodes_(first_nodes_),
      places_(plans.workload().cluster.all_nodes(), -1),
      wanted_(plans.workload().cluster.nodes) {
  for (int place = 0; place < std::ssize(nodes_); ++place) places_[nodes_[place]] = place;
}

SlowNodes Allocation::slow_places() const {
  SlowNodes slow;
  for (const auto& [node, speed] : injector_->slow_nodes()) {
    if (places_[node] >= 0) slow[places_[node]] = speed;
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

/// Returns the places whose nodes stay in the job.
std::vector<int> Allocation::staying(const policy::NodeLimits& limits) const {
  std::vector<int> places;
  places.reserve(nodes_.size());
  for (int place = 0; place < std::ssize(nodes_); ++place) {
    if (is_usable(nodes_[place], limits)) places.push_back(place);
  }
  const int most = std::min(limits.most, wanted_);
  if (std::ssize(places) <= most) return places;
  std::ranges::sort(places, {}, [&](int place) { return nodes_[place]; });
  places.resize(most);
  std::ranges::sort(places);
  return places;
}

/// For each place of the first layout that lacks a node from the rack that it started in, finds a free one.
/// A node that is merely in the wrong rack is replaced only while no other node is missing.
std::map<int, int> Allocation::replacements_in_rack(const policy::NodeLimits& limits) const {
  if (!plans_->is_rack_aware() || layout_ != plans_->layouts().first_layout()) return {};
  const Cluster& cluster = plans_->workload().cluster;
  const int size = cluster.racks.nodes;
  const auto usable = [&](int node) { return is_usable(node, limits); };
  const bool has_gaps = !std::ranges::all_of(nodes_, usable);
  std::map<int, int> found;
  std::set<int> taken;
  for (int place = 0; place < std::ssize(nodes_); ++place) {
    const int rack = first_nodes_[place] / size;
    if (usable(nodes_[place]) &&
        (nodes_[place] / size == rack || has_gaps || !cluster.racks.placement_matters()))
      continue;
    for (int node = rack * size; node < std::min((rack + 1) * size, cluster.all_nodes()); ++node) {
      if (places_[node] >= 0 || !usable(node) || !taken.insert(node).second) continue;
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

std::vector<int> Allocation::Draft::nodes_at(std::vector<int> numbers) const {
  for (int& number : numbers) number = nodes[number];
  return numbers;
}

Allocation::Draft Allocation::draft(const Layout& layout, const policy::NodeLimits& limits) const {
  Draft draft{.offer = {staying(limits)}, .nodes = nodes_};
  std::vector<int>& candidates = draft.offer.candidates;
  const auto usable = [&](int node) { return is_usable(node, limits); };
  const auto dropped = static_cast<int>(std::ranges::count_if(nodes_, usable) - std::ssize(candidates));
  std::set<int> taken;
  // A node that leaves while it is up keeps its number, since its state is still read.
  const auto take = [&](int node, int number) {
    if (number >= std::ssize(nodes_) || injector_->is_up(nodes_[number]))
      number = static_cast<int>(draft.nodes.size());
    draft.nodes.resize(std::max<std::size_t>(draft.nodes.size(), number + 1));
    draft.nodes[number] = node;
    candidates.push_back(number);
    taken.insert(node);
  };
  if (layout == layout_) {
    for (const auto& [place, node] : replacements_in_rack(limits)) {
      std::erase(candidates, place);
      take(node, place);
    }
  }
  // A new layout whose NVLink groups span nodes may need particular racks, so it is offered every free node.
  const Workload& workload = plans_->workload();
  const bool chooses = layout != layout_ && workload.cluster.racks.placement_matters() &&
                       has_wide_nvlink_groups(workload, layout);
  const int needed = chooses ? usable_nodes(limits) - dropped : nodes_of(workload, layout);
  for (int node = 0, gap = 0; std::ssize(candidates) < needed; ++node) {
    if (places_[node] >= 0 || !usable(node) || taken.contains(node)) continue;
    while (gap < std::ssize(nodes_) && injector_->is_up(draft.nodes[gap])) ++gap;
    take(node, gap);
  }
  draft.offer.racks = plans_->racks_of(draft.nodes);
  if (layout == layout_ && draft.nodes.size() == nodes_.size() && candidates.size() == nodes_.size()) {
    candidates.clear();
    return draft;
  }
  std::ranges::sort(candidates);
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
    std::vector<int> places = numbers_below(nodes_.size());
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
  for (const int candidate : candidates) numbers[draft.nodes[candidate]] = candidate;
  std::vector<int> places = first_nodes_;
  for (int& node : places) {
    if (!numbers.contains(node)) return {};
    node = numbers[node];
  }
  return places;
}

void Allocation::move_to(const Layout& layout, std::vector<int> nodes) {
  layout_ = layout;
  // Usually one node has changed, so the common start and end of the two lists are skipped.
  const auto first = std::ranges::mismatch(nodes_, nodes).in1 - nodes_.begin();
  const auto last =
      nodes.size() != nodes_.size()
          ? 0
          : std::mismatch(nodes.rbegin(), nodes.rend() - first, nodes_.rbegin()).first - nodes.rbegin();
  for (auto place = first; place < std::ssize(nodes_) - last; ++place) places_[nodes_[place]] = -1;
  nodes_ = std::move(nodes);
  for (auto place = first; place < std::ssize(nodes_) - last; ++place) {
    ensure(injector_->is_up(nodes_[place]), "the job resumes only on nodes that are up");
    places_[nodes_[place]] = static_cast<int>(place);
  }
}

}  // namespace elsim::job
