#include "sim/job/node_list.hpp"

#include <algorithm>

namespace elsim::job {

NodeList::Change NodeList::change_to(std::vector<int> nodes) const {
  Change change{static_cast<int>(nodes.size()), std::move(nodes)};
  std::vector<int> leaving = nodes_;
  for (const int node : change.nodes) {
    if (place_of(node) < 0) {
      change.added.push_back(node);
    } else {
      leaving[place_of(node)] = -1;
    }
  }
  std::ranges::remove_copy(leaving, std::back_inserter(change.removed), -1);
  std::ranges::sort(change.removed);
  return change;
}

NodeList::Change NodeList::replacing(const std::map<int, int>& places) const {
  Change change{static_cast<int>(nodes_.size())};
  for (const auto& [place, node] : places) {
    change.replaced.push_back(place);
    change.added.push_back(node);
    change.removed.push_back(nodes_[place]);
  }
  std::ranges::sort(change.removed);
  return change;
}

void NodeList::apply(const Change& change) {
  for (const int node : change.removed) places_[node] = -1;
  nodes_.resize(change.size);
  for (int place = 0; const int node : change.nodes) {
    places_[nodes_[place] = node] = place;
    ++place;
  }
  for (auto node = change.added.begin(); const int place : change.replaced)
    places_[nodes_[place] = *node++] = place;
}

}  // namespace elsim::job
