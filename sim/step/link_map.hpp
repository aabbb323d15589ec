#pragma once

#include <memory>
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

  /// Links that differ in the same way from the rest of their group, because they are slow or because routes
  /// from outside the graph cross them.
  struct Special {
    int group = -1;
    Bandwidth bandwidth;
    Colour colour = 0;                        // A hash of `others`.
    std::vector<std::pair<int, int>> others;  // Pairs of a route of the overlay and its number of streams.
    int links = 1;
  };
  /// Routes from outside the graph, and changed bandwidths, in terms of the map's groups. A checkpoint
  /// crosses every node, so its overlay is worked out once, and serves as the base of others.
  struct Overlay {
    std::vector<Route> routes;  // Their links are left empty, since `specials` lists who uses each.
    std::vector<Special> specials;
    LinkNumbers numbers;               // It numbers the links that the overlay has added to its base.
    std::vector<int> special_of_link;  // The index in `specials` for each of those numbers.
  };
  /// `slowed` lists the links whose bandwidth has changed. `base` must not have a base of its own.
  Overlay overlay(std::span<const Route* const> routes, const Route& slowed = {},
                  const Overlay& base = {}) const;

  /// Splits the classes of `folding` until the pipelines of a class also meet the same traffic, including
  /// that of the overlay, on equivalent links. Max-min fair rates are unique, so those pipelines then get the
  /// same rates, and so does the folded flow that represents them.
  Folding same_traffic(const Folding& folding, const Overlay& overlay = {}) const;

  /// Returns the routes for a folding that is at least as fine as the graph's, followed by the overlay's.
  /// Each route keeps only the links that can limit it.
  Wiring wiring(const Folding& folding, const Overlay& overlay) const;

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
  /// Returns the item's entries in `uses_`.
  std::span<const std::pair<int, int>> uses_of(const Item& item) const {
    return std::span(uses_).subspan(item.first, item.end - item.first);
  }
  std::map<std::pair<int, int>, int> name_routes(const Folding& folding, Wiring& wiring) const;
  std::vector<int> routes_of_items(const Folding& folding, Wiring& wiring) const;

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
