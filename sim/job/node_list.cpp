#include "sim/job/node_list.hpp"

#include <algorithm>

namespace elsim::job {

NodeList::Change NodeList::change_to(const std::vector<int>& nodes) const {
  Change change{static_cast<int>(nodes.size())};
  std::vector<bool> stays(nodes_.size());
  for (int place = 0; place < change.size; ++place) {
    const int before = place_of(nodes[place]);
    if (before != place) change.places.emplace_back(place, nodes[place]);
    if (before < 0) change.added.push_back(nodes[place]);
    if (before >= 0) stays[before] = true;
  }
  for (std::size_t place = 0; place < stays.size(); ++place) {
    if (!stays[place]) change.removed.push_back(nodes_[place]);
  }
  std::ranges::sort(change.removed);
  return change;
}

NodeList::Change NodeList::replacing(const std::map<int, int>& places) const {
  Change change{static_cast<int>(nodes_.size()), {places.begin(), places.end()}};
  for (const auto& [place, node] : places) {
    change.added.push_back(node);
    change.removed.push_back(nodes_[place]);
  }
  std::ranges::sort(change.removed);
  return change;
}

void NodeList::apply(const Change& change) {
  for (const int node : change.removed) places_[node] = -1;
  nodes_.resize(change.size);
  for (const auto& [place, node] : change.places) places_[nodes_[place] = node] = place;
}

}  // namespace elsim::job
