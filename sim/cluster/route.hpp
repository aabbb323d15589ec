#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "sim/base/colour.hpp"
#include "sim/base/units.hpp"

namespace elsim::inline cluster {

using LinkId = std::int64_t;

/// The links used by a bundle of equal streams that advance together, such as one message, the sends of a tp
/// group or the hops of a ring. A link's bandwidth is shared per stream, and the bundle runs at the rate of
/// its slowest stream.
struct Route {
  /// A link's full bandwidth, and how many of the route's streams cross that link.
  struct Use {
    Bandwidth bandwidth;
    int streams = 0;
    friend bool operator==(const Use&, const Use&) = default;
  };

  std::vector<std::pair<LinkId, Use>> links;  // A link may appear several times; its streams then add up.
  int streams = 0;
  Seconds latency;
  bool yields = false;  // If true, the route has low priority and uses the bandwidth that other flows leave.

  void cross(LinkId link, Use use) { links.emplace_back(link, use); }
  /// Adds the streams of `other` to this route.
  Route& operator+=(const Route& other) {
    links.insert(links.end(), other.links.begin(), other.links.end());
    streams += other.streams;
    latency = std::max(latency, other.latency);
    return *this;
  }
  /// Combines repeated entries of `links`, so that each link appears once.
  void merge();

  friend bool operator==(const Route&, const Route&) = default;
};

/// A hash table that numbers links from 0 in the order in which they are first seen.
class LinkNumbers {
 public:
  int operator()(LinkId link) {
    std::size_t at = slot_of(link);
    if (slots_[at] >= 0) return slots_[at];
    if (2 * links_.size() >= slots_.size()) {
      reserve(2 * slots_.size());
      at = slot_of(link);
    }
    links_.push_back(link);
    return slots_[at] = size() - 1;
  }
  /// Numbers colours in the same way.
  int of_colour(Colour colour) { return (*this)(static_cast<LinkId>(colour)); }
  /// Returns the link's number, or -1 if it has none yet.
  int find(LinkId link) const { return slots_[slot_of(link)]; }
  int size() const { return static_cast<int>(links_.size()); }
  void reserve(std::size_t links);

 private:
  std::size_t slot_of(LinkId link) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = (static_cast<std::uint64_t>(link) * 0x9E3779B97F4A7C15U >> 32U) & mask;
    while (slots_[at] >= 0 && links_[slots_[at]] != link) at = (at + 1) & mask;
    return at;
  }

  std::vector<int> slots_ = std::vector(64, -1);  // The number of the link in each slot, or -1.
  std::vector<LinkId> links_;                     // The link with each number.
};

}  // namespace elsim::inline cluster
