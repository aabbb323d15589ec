#pragma once

#include <span>
#include <vector>

#include "sim/cluster/route.hpp"

namespace elsim::engine {

/// The links that can limit some routes, numbered from 0.
struct Bottlenecks {
  std::vector<Bandwidth> links;
  std::vector<std::vector<int>> routes;  // a link appears once for each share of it that the route takes
  std::vector<bool> yields;              // by route
};

/// Of links that the same routes use in the same proportions only the narrowest can fill, so the others are
/// dropped: the eight NICs under a tp group become one link, and no rate changes.
Bottlenecks find_bottlenecks(std::span<const Route> routes);
/// Leaves only those links in the routes, under their new numbers.
void keep_bottlenecks(std::span<Route> routes);

}  // namespace elsim::engine
