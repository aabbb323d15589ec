#include "sim/job/node_list.hpp"

#include <algorithm>
#include <utility>

namespace elsim::job {

/// A node has usually moved by only a few places, so the search starts where it was. Once such searches have
/// cost as much as looking at every node, all places are brought up to date.
int NodeList::place_of(int node) const {
  int& place = last_seen_[node];
  if (place < 0 || (place < size() && nodes_[place] == node)) return place;
  for (int reach = 32; (searched_ += 2 * reach) < size(); reach *= 2) {
    const auto end = nodes_.begin() + std::min(place + reach, size());
    const auto found = std::find(nodes_.begin() + std::clamp(place - reach, 0, size()), end, node);
    if (found != end) return place = static_cast<int>(found - nodes_.begin());
  }
  for (int index = 0; index < size(); ++index) last_seen_[nodes_[index]] = index;
  searched_ = 0;
  return place;
}

NodeList::Change NodeList::change_from(NumberRuns sources, std::vector<int> added) const {
  std::vector<int> removed = sources.missing_below(size());
  for (int& place : removed) place = nodes_[place];
  std::ranges::sort(removed);
  return {std::move(sources), std::move(added), std::move(removed)};
}

NodeList::Change NodeList::change_to(const std::vector<int>& nodes) const {
  std::vector<int> added;
  NumberRuns sources;
  for (const int node : nodes) {
    const int source = has(node) ? place_of(node) : size() + static_cast<int>(added.size());
    if (!has(node)) added.push_back(node);
    sources.append({source, source + 1});
  }
  return change_from(std::move(sources), std::move(added));
}

void NodeList::apply(const Change& change) {
  for (const int node : change.removed) last_seen_[node] = -1;
  const int listed = size();
  int place = 0;
  const bool keeps_places = std::ranges::all_of(change.sources.runs(), [&](NumberRuns::Run run) {
    return std::exchange(place, place + run.size()) == run.first || run.first >= listed;
  });
  if (!keeps_places) nodes_.swap(before_);
  nodes_.resize(change.sources.size());
  place = 0;
  for (const auto [first, end] : change.sources.runs()) {
    const int first_added = std::clamp(listed, first, end);
    if (!keeps_places && first < first_added)
      std::copy(before_.begin() + first, before_.begin() + first_added, nodes_.begin() + place);
    place += first_added - first;
    for (int source = first_added; source < end; ++source, ++place)
      last_seen_[nodes_[place] = change.added[source - listed]] = place;
  }
}

}  // namespace elsim::job
