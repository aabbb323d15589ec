// Uncertain inputs, which a scenario writes as `{between: [2min, 10min]}`.

#pragma once

#include <map>
#include <optional>
#include <string>

#include "sim/scenario/reader.hpp"

namespace elsim::scenario {

/// The value of each uncertain input in one run, by its dotted key. It is in seconds, unless it is a factor.
using Draws = std::map<std::string, double>;

inline bool is_factor(const std::string& key) { return key.ends_with(".factor"); }

/// Replaces each range under `failures` and any `recovery` with its value in that run, or without a run with
/// its geometric middle. The new value keeps the two ends as its children, so that the resolved scenario has
/// the range.
Draws draw_ranges(Node& scenario, std::int64_t seed, std::optional<int> run);

}  // namespace elsim::scenario
