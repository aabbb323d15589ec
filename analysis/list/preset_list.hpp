#pragma once

#include <string>
#include <vector>

#include "sim/layout/workload.hpp"
#include "sim/scenario/presets.hpp"

namespace elsim::list {

/// A preset, read as a scenario would read it.
struct ListedPreset {
  std::string name;
  Workload workload;
  bool inherits_constants = false;
};

/// The models, the GPUs or the clusters.
std::vector<ListedPreset> list_presets(scenario::Presets file);

std::string presets_json();
std::string preset_tables();

}  // namespace elsim::list
