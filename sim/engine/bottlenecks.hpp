#pragma once

// Shrinks a network to the links that can limit a flow, which leaves less work for the bandwidth solver.

#include <span>
#include <vector>

#include "sim/cluster/route.hpp"

namespace elsim::engine {

/// The links that can limit the rates of a set of routes, renumbered from 0.
struct Bottlenecks {
  std::vector<Bandwidth> links;
  std::vector<std::vector<int>> routes;  // Each route's links, repeated once per share that the route takes.
  std::vector<bool> yields;              // `Route::yields` of each route.
};

/// Finds the links that can be bottlenecks. When the same routes use several links in the same proportions,
/// only the narrowest can saturate, so the others are dropped. For example, the eight NICs under a tp group
/// become one link. No flow's rate changes.
Bottlenecks find_bottlenecks(std::span<const Route> routes);
/// Rewrites the routes so that they contain only the links that `find_bottlenecks` keeps, with their new
/// numbers.
void keep_bottlenecks(std::span<Route> routes);

}  // namespace elsim::engine
