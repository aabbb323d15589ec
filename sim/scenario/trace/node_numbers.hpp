#pragma once

#include <optional>
#include <string>
#include <vector>

namespace elsim::scenario {

/// Where each node stands among that many, if the names differ only by a number that fits: "gpu-07" is
/// node 7. Numbers that reach `nodes` count from 1.
std::optional<std::vector<int>> places_from_names(const std::vector<std::string>& names, int nodes);

}  // namespace elsim::scenario
