#pragma once

#include <span>

#include "sim/step/symmetry.hpp"

namespace elsim::inline step {

/// Records which links each pipeline's routes cross in a step. Links with the same users and bandwidth, such
/// as the NICs under a tp group, form one group. Building the map takes time proportional to the job's GPUs,
/// and a query takes time proportional to its nodes.
class LinkMap {
 public:
  /// `wiring` holds the routes and route members of a graph that was built with `folding`.
  LinkMap(const Wiring& wiring, Folding folding);

  /// Splits the classes of `folding` until the pipelines of a class also meet the same traffic, including the
  /// routes in `others`, on equivalent links. Max-min fair rates are unique, so those pipelines then get the
  /// same rates, and so does the folded flow that represents them.
  Folding same_traffic(const Folding& folding, std::span<const Route> others = {},
                       const Route& slowed = {}) const;

  /// Returns the routes for a folding that is at least as fine as the graph's, followed by `others`. Each
  /// route keeps only the links that can limit it. `slowed` lists the links whose bandwidth has changed.
  Wiring wiring(const Folding& folding, std::span<const Route> others, const Route& slowed) const;

 private:
  /// One pipeline's part of a route, or a whole route that all pipelines share (`pipeline` is then -1).
  struct Item {
    int route = 0;
    int pipeline = -1;
    int streams = 0;
    Seconds latency;
    std::size_t first = 0;  // The item's entries in `uses_` are [first, end).
    std::size_t end = 0;
  };
  struct Group {
    Bandwidth bandwidth;
    int links = 0;
  };
  /// A link that differs from the rest of its group, because it is slow or a route in `others` crosses it.
  struct Special {
    int group = -1;
    Bandwidth bandwidth;
    Colour colour = 0;
    std::vector<std::pair<int, int>> others;  // Pairs of a route in `others` and its number of streams.
  };

  /// Returns the item's entries in `uses_`.
  std::span<const std::pair<int, int>> uses_of(const Item& item) const {
    return std::span(uses_).subspan(item.first, item.end - item.first);
  }
  std::map<std::pair<int, int>, int> name_routes(const Folding& folding, Wiring& wiring) const;
  std::vector<int> routes_of_items(const Folding& folding, Wiring& wiring) const;
  std::vector<Special> specials(std::span<const Route> others, const Route& slowed) const;

  void spread(const std::vector<Colour>& items, std::vector<Colour>& groups) const;

  std::map<RouteName, Wiring::Wire> wires_;
  Folding folding_;
  std::vector<Item> items_;
  std::vector<std::pair<int, int>> uses_;  // Pairs of a group and the streams on each of its links.
  std::vector<Group> groups_;
  LinkNumbers numbers_;
  std::vector<int> group_of_link_;
};

}  // namespace elsim::inline step
