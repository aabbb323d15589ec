#pragma once

#include <string>
#include <vector>

#include "sim/layout/workload.hpp"
#include "sim/scenario/presets.hpp"

namespace elsim::list {

/// A preset for `elsim list`, read in the same way as in a scenario.
struct ListedPreset {
  std::string name;
  Workload workload;
  bool inherits_constants = false;
  scenario::Resolved resolved;
};

/// Returns every preset in the file of models, GPUs, clusters or policies.
std::vector<ListedPreset> list_presets(scenario::Presets file);

std::string presets_json();
std::string preset_tables();

}  // namespace elsim::list
