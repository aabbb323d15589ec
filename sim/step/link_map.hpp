#pragma once

#include <span>

#include "sim/step/symmetry.hpp"

namespace elsim::inline step {

/// Which pipeline's routes cross which links in a placement's step. Links with the same users, such as the
/// NICs under a tp group, are one group. Making it costs as much as the job has GPUs; asking it, as it has
/// nodes.
class LinkMap {
 public:
  /// The routes of a graph with that folding, and their members.
  LinkMap(const Wiring& wiring, Folding folding);

  /// Splits the classes until their pipelines also meet the same traffic on links of the same kind, `others`
  /// included. Max-min rates are unique, so they then get the same rates, and so does their folded flow.
  Folding same_traffic(const Folding& folding, std::span<const Route> others = {},
                       const Route& slowed = {}) const;

  /// The routes for a folding that is at least as fine as the graph's, and `others` after them, each over
  /// only the links that can limit it. `slowed` has the links whose bandwidth has changed.
  Wiring wiring(const Folding& folding, std::span<const Route> others, const Route& slowed) const;

 private:
  /// One pipeline's part of a route, or a whole route that is for all.
  struct Item {
    int route = 0;
    int pipeline = -1;
    int streams = 0;
    Seconds latency;
    std::size_t first = 0;  // of its uses
    std::size_t end = 0;
  };
  struct Group {
    Bandwidth bandwidth;
    int links = 0;
  };
  /// A link that other routes cross, or that is slow.
  struct Special {
    int group = -1;
    Bandwidth bandwidth;
    Colour colour = 0;
    std::vector<std::pair<int, int>> others;  // route, streams
  };

  /// By group, the links that stand for it.
  using KeptLinks = std::vector<std::vector<std::pair<int, Bandwidth>>>;

  void lay(Route& route, const Item& item, const KeptLinks& kept) const;
  std::map<std::pair<int, int>, int> name_routes(const Folding& folding, Wiring& wiring) const;
  std::vector<Special> specials(std::span<const Route> others, const Route& slowed) const;
  std::vector<Colour> group_colours(const std::vector<Special>& specials) const;
  void spread(const std::vector<Colour>& items, std::vector<Colour>& groups) const;

  std::map<RouteName, Wiring::Wire> wires_;
  Folding folding_;
  std::vector<Item> items_;
  std::vector<std::pair<int, int>> uses_;  // group, streams on each of its links
  std::vector<Group> groups_;
  LinkNumbers numbers_;
  std::vector<int> group_of_link_;
};

}  // namespace elsim::inline step
