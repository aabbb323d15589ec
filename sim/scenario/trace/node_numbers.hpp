#pragma once

#include <optional>
#include <string>
#include <vector>

namespace elsim::scenario {

/// Returns each named node's position in a cluster of `nodes` nodes, if the names differ only in a number
/// that fits the cluster: "gpu-07" is node 7. If the highest number equals `nodes`, the numbers are taken to
/// count from 1.
std::optional<std::vector<int>> places_from_names(const std::vector<std::string>& names, int nodes);

}  // namespace elsim::scenario
