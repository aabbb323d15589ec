#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/planner/job_spec.hpp"
#include "sim/scenario/overrides.hpp"
#include "sim/scenario/presets.hpp"
#include "sim/scenario/ranges.hpp"
#include "sim/scenario/registry.hpp"

namespace elsim::scenario {

/// The version of the scenario format, and of the result documents.
inline constexpr int format_version = 1;

/// A scenario file as one valid, typed value.
struct Scenario {
  std::string name;
  planner::JobSpec job;
  std::vector<policy::PolicySpec> policies;
  int runs = 1;
  Resolved resolved;
  std::vector<std::string> notes;  // what had to be assumed; results repeat these notes
  Draws draws;

  /// Whether the seed decides anything, so that runs may differ.
  bool is_random() const { return job.is_random() || !draws.empty(); }
};

/// Returns the declaration of a whole scenario, with all keys below it.
const Key& scenario_key();

/// Reads a scenario, and throws an InputError for anything wrong with it. Its paths are relative to the
/// folder of `file`. Uncertain inputs get their values for `run`, or else the middles of their ranges.
Scenario read_scenario(Node document, const std::filesystem::path& file,
                       const std::vector<Override>& overrides = {},
                       const Constants& constants = fitted_constants(), std::optional<int> run = {});

}  // namespace elsim::scenario
