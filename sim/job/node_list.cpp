#include "sim/job/node_list.hpp"

#include <algorithm>

namespace elsim::job {
namespace {

/// Returns the indices at which the lists differ, or that only one of them has.
std::vector<int> differing_places(const std::vector<int>& one, const std::vector<int>& other) {
  constexpr int block = 512;  // Whole blocks are compared many times faster than single numbers.
  const auto common = static_cast<int>(std::min(one.size(), other.size()));
  std::vector<int> places;
  for (int first = 0; first < common; first += block) {
    const int end = std::min(first + block, common);
    if (std::equal(one.begin() + first, one.begin() + end, other.begin() + first)) continue;
    for (int place = first; place < end; ++place) {
      if (one[place] != other[place]) places.push_back(place);
    }
  }
  for (int place = common; place < std::max(std::ssize(one), std::ssize(other)); ++place)
    places.push_back(place);
  return places;
}

}  // namespace

NodeList::Changes NodeList::assign(const std::vector<int>& nodes) {
  const std::vector<int> places = differing_places(nodes_, nodes);
  Changes changes;
  for (const int place : places) {
    if (place < std::ssize(nodes) && places_[nodes[place]] < 0) changes.added.push_back(nodes[place]);
    if (place < std::ssize(nodes_)) changes.removed.push_back(nodes_[place]);
  }
  for (const int node : changes.removed) places_[node] = -1;
  nodes_.resize(nodes.size());
  for (const int place : places) {
    if (place < std::ssize(nodes)) places_[nodes_[place] = nodes[place]] = place;
  }
  std::erase_if(changes.removed, [&](int node) { return places_[node] >= 0; });
  return changes;
}

}  // namespace elsim::job
