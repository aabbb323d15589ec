#pragma once

// Shrinks a network to the links that can limit a flow, which leaves less work for the bandwidth solver.

#include <span>
#include <vector>

#include "sim/cluster/route.hpp"

namespace elsim::engine {

/// The links that can limit the rates of a set of routes, renumbered from 0.
struct Bottlenecks {
  std::vector<Bandwidth> links;
  /// A route takes this many shares of the link's bandwidth.
  struct Crossing {
    int link = 0;
    int shares = 1;
  };
  std::vector<Crossing> crossings;  // Those of all routes, one route after the other.
  std::vector<std::size_t> first_crossing{
      0};                    // The index of each route's first crossing, and then their number.
  std::vector<bool> yields;  // `Route::yields` of each route.

  int routes() const { return static_cast<int>(yields.size()); }
  std::span<const Crossing> crossings_of(int route) const {
    return std::span(crossings).subspan(first_crossing[route],
                                        first_crossing[route + 1] - first_crossing[route]);
  }
  /// Appends a route that `keep_bottlenecks` has rewritten.
  void add(const Route& route);
};

/// Finds the links that can be bottlenecks. When the same routes use several links in the same proportions,
/// only the narrowest can saturate, so the others are dropped. For example, the eight NICs under a tp group
/// become one link. No flow's rate changes.
Bottlenecks find_bottlenecks(std::span<const Route> routes);
/// Rewrites the routes so that they contain only the links that `find_bottlenecks` keeps, with their new
/// numbers.
void keep_bottlenecks(std::span<Route> routes);

}  // namespace elsim::engine
