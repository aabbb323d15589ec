#pragma once

// The output of `elsim list`, which shows the presets of models, GPUs, clusters and policies.

#include <string>

namespace elsim::list {

std::string presets_json();
std::string preset_tables();

}  // namespace elsim::list
