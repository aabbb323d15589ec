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

  /// Returns a map whose size does not grow with the number of pipelines, because it merges those of each
  /// class, and their links. `folding` must be a result of `same_traffic` without an overlay, and this map
  /// must not be merged itself.
  LinkMap merged(const Folding& folding) const;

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

  /// Whether neither the folding nor the overlay tells apart what the map has merged. Only then do the next
  /// two functions give the same results as on the full map.
  bool resolves(const Folding& folding, const Overlay& overlay) const;

  /// Splits the classes of `folding` until the pipelines of a class also meet the same traffic, including
  /// that of the overlay, on equivalent links. Max-min fair rates are unique, so those pipelines then get the
  /// same rates, and so does the folded flow that represents them.
  Folding same_traffic(const Folding& folding, const Overlay& overlay = {}) const;

  /// Returns the routes for a folding that is at least as fine as the graph's, followed by the overlay's.
  /// Each route keeps only the links that can limit it.
  Wiring wiring(const Folding& folding, const Overlay& overlay) const;

 private:
  LinkMap() = default;

  /// One pipeline's part of a route, or a whole route that all pipelines share (`pipeline` is then -1). In a
  /// merged map, a pipeline stands for its class.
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
    int merged = 1;  // The number of the full map's groups that it stands for.
  };
  struct Use {
    int group = 0;
    int streams = 0;  // Those of the item on each link of the group.
    int own = 0;      // Those of one of the item's pipelines, summed over the merged groups.
  };
  /// Returns the item's entries in `uses_`.
  std::span<const Use> uses_of(const Item& item) const {
    return std::span(uses_).subspan(item.first, item.end - item.first);
  }
  std::map<std::pair<int, int>, int> name_routes(const Folding& folding, Wiring& wiring) const;
  std::vector<int> routes_of_items(const Folding& folding, Wiring& wiring) const;

  /// Returns the entry for the group among those of the last item, which begin at `first`, and adds it if it
  /// is new.
  Use& use_of(int group, std::size_t first, std::vector<std::size_t>& last_uses);
  std::vector<Colour> plain_colours() const;
  void spread(const std::vector<Colour>& items, std::vector<Colour>& groups) const;

  std::map<RouteName, Wiring::Wire> wires_;
  Folding folding_;
  Folding merged_;  // It is empty unless the map is merged.
  std::vector<Item> items_;
  std::vector<Use> uses_;
  std::vector<Group> groups_;
  std::shared_ptr<LinkNumbers> numbers_ = std::make_shared<LinkNumbers>();
  std::vector<int> group_of_link_;
};

}  // namespace elsim::inline step
