#include "sim/job/allocation.hpp"

#include <numeric>
#include <set>

#include "sim/layout/nvlink_groups.hpp"
#include "sim/transfer/assignment.hpp"

namespace elsim::job {
namespace {

/// For each node of the whole layout, its number among those that are there, or -1.
std::vector<int> numbers_in(const Layout& layout, std::size_t present) {
  std::vector<int> numbers(present);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (const int node : layout.vacant) numbers.insert(numbers.begin() + node, -1);
  return numbers;
}

}  // namespace

Allocation::Allocation(PlanCache& plans, const faults::FaultInjector& injector, Layout layout)
    : plans_(&plans),
      injector_(&injector),
      layout_(std::move(layout)),
      first_nodes_(starting_nodes(plans.workload(), layout_)),
      nodes_(first_nodes_),
      places_(plans.workload().cluster.all_nodes(), -1),
      wanted_(plans.workload().cluster.nodes),
      ceiling_(wanted_) {
  for (int place = 0; place < std::ssize(nodes_); ++place) places_[nodes_[place]] = place;
}

int Allocation::spares() const { return plans_->workload().cluster.spares; }

SlowNodes Allocation::slow_places() const {
  SlowNodes slow;
  for (const auto& [node, pace] : injector_->slow_nodes()) {
    if (places_[node] >= 0) slow[places_[node]] = pace;
  }
  return slow;
}

std::vector<int> Allocation::racks_of(const std::vector<int>& nodes) const {
  return plans_->is_rack_aware() ? plans_->workload().cluster.racks_of(nodes) : std::vector<int>();
}

void Allocation::resize(int wanted) {
  wanted_ = ceiling_ = wanted;
  resized_ = true;
}

bool Allocation::has_warned() const {
  return injector_->nodes_warned() > 0 &&
         std::ranges::any_of(nodes_, [&](int node) { return injector_->is_warned(node); });
}

int Allocation::usable_nodes() const {
  return injector_->nodes_up() - (shuns_warned_ ? injector_->nodes_warned() : 0);
}

int Allocation::available() const { return within_limit(usable_nodes()); }

Layout Allocation::damaged(int available) const {
  Layout layout = layout_.whole();
  const std::vector<int> numbers = numbers_in(layout_, nodes_.size());
  for (int node = 0; node < std::ssize(numbers); ++node) {
    if (numbers[node] < 0 || !usable(nodes_[numbers[node]])) layout.vacant.push_back(node);
  }
  const std::ptrdiff_t spares = available - (std::ssize(numbers) - std::ssize(layout.vacant));
  layout.vacant.erase(
      layout.vacant.begin(),
      layout.vacant.begin() + std::clamp<std::ptrdiff_t>(spares, 0, std::ssize(layout.vacant)));
  return layout;
}

std::vector<int> Allocation::staying() const {
  std::vector<int> places;
  places.reserve(nodes_.size());
  for (int place = 0; place < std::ssize(nodes_); ++place) {
    if (usable(nodes_[place])) places.push_back(place);
  }
  if (std::ssize(places) <= ceiling_) return places;
  std::ranges::sort(places, {}, [&](int place) { return nodes_[place]; });
  places.resize(ceiling_);
  std::ranges::sort(places);
  return places;
}

/// By place of the first layout: a free node of the rack that it began in, if it has none from there.
/// Nodes that are merely in the wrong rack are relieved only while no other is missing.
std::map<int, int> Allocation::reliefs() const {
  if (!plans_->is_rack_aware() || layout_ != plans_->first_layout()) return {};
  const Cluster& cluster = plans_->workload().cluster;
  const int size = cluster.racks.nodes;
  const bool has_gaps = !std::ranges::all_of(nodes_, [&](int node) { return usable(node); });
  std::map<int, int> found;
  std::set<int> taken;
  for (int place = 0; place < std::ssize(nodes_); ++place) {
    const int rack = first_nodes_[place] / size;
    if (usable(nodes_[place]) && (nodes_[place] / size == rack || has_gaps || !cluster.racks.scatter()))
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

bool Allocation::can_go_home() const {
  return plans_->workload().cluster.racks.scatter() && !reliefs().empty();
}

Allocation::Draft Allocation::draft(const Layout& layout) const {
  Draft draft{.offer = {staying()}, .nodes = nodes_};
  std::vector<int>& candidates = draft.offer.candidates;

  const auto dropped = static_cast<int>(
      std::ranges::count_if(nodes_, [&](int node) { return usable(node); }) - std::ssize(candidates));
  std::set<int> taken;
  // A node that leaves in good order keeps its number, since it is still read from.
  const auto take = [&](int node, int number) {
    if (number >= std::ssize(nodes_) || injector_->is_up(nodes_[number]))
      number = static_cast<int>(draft.nodes.size());
    draft.nodes.resize(std::max<std::size_t>(draft.nodes.size(), number + 1));
    draft.nodes[number] = node;
    candidates.push_back(number);
    taken.insert(node);
  };
  if (layout == layout_) {
    for (const auto& [place, node] : reliefs()) {
      std::erase(candidates, place);
      take(node, place);
    }
  }
  // A new layout whose NVLink groups span nodes may need particular racks, so it is offered every free node.
  const Workload& workload = plans_->workload();
  const bool chooses =
      layout != layout_ && workload.cluster.racks.scatter() && has_wide_nvlink_groups(workload, layout);
  const int needed = chooses ? usable_nodes() - dropped : nodes_of(workload, layout);
  for (int node = 0, gap = 0; std::ssize(candidates) < needed; ++node) {
    if (places_[node] >= 0 || !usable(node) || taken.contains(node)) continue;
    while (gap < std::ssize(nodes_) && injector_->is_up(draft.nodes[gap])) ++gap;
    take(node, gap);
  }
  draft.offer.racks = racks_of(draft.nodes);
  if (layout == layout_ && draft.nodes.size() == nodes_.size() && candidates.size() == nodes_.size()) {
    candidates.clear();
    return draft;
  }
  std::ranges::sort(candidates);
  draft.offer.places = fixed_places(layout, draft);
  return draft;
}

std::vector<int> Allocation::fixed_places(const Layout& layout, const Draft& draft) const {
  const std::vector<int>& candidates = draft.offer.candidates;
  ParallelOptions rescheduled = layout_.options;
  rescheduled.schedule = layout.options.schedule;
  if (layout.pipelines == layout_.pipelines && layout.options == rescheduled && layout.ep == layout_.ep) {
    std::vector<int> places = numbers_in(layout_, nodes_.size());
    for (const int node : layout.vacant | std::views::reverse) places.erase(places.begin() + node);
    return transfer::fill_gaps(std::move(places), candidates);
  }
  // Scripted events and racks mean particular nodes, so back on its first ones the job takes its first
  // places.
  const planner::JobSpec& spec = plans_->step_cache().spec();
  if (layout != plans_->first_layout() || (spec.events.empty() && !plans_->is_rack_aware())) return {};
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
  // Mostly one node has changed, so the ends that agree are passed over.
  const auto first = std::ranges::mismatch(nodes_, nodes).in1 - nodes_.begin();
  const auto last =
      nodes.size() != nodes_.size()
          ? 0
          : std::mismatch(nodes.rbegin(), nodes.rend() - first, nodes_.rbegin()).first - nodes.rbegin();
  for (auto place = first; place < std::ssize(nodes_) - last; ++place) places_[nodes_[place]] = -1;
  nodes_ = std::move(nodes);
  for (auto place = first; place < std::ssize(nodes_) - last; ++place)
    places_[nodes_[place]] = static_cast<int>(place);
  lower_ceiling();
}

void Allocation::stay() {
  if (take_resize()) lower_ceiling();
}

void Allocation::lower_ceiling() {
  if (plans_->policy().growth == policy::Growth::refused && !resized_)
    ceiling_ = static_cast<int>(nodes_.size());
}

}  // namespace elsim::job
