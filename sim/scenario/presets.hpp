#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "sim/scenario/reader.hpp"

namespace elsim::scenario {

/// The files in presets/, which are built into the program.
enum class Presets : std::uint8_t { models, gpus, clusters, policies, constants };

const Node& presets(Presets file);

/// The preset that the value names. Its keys seem to come from where the name was written.
Node preset(Presets file, const Value& name);

/// A section that is a preset's name, or a map that may be `like` one, as a plain map.
Value with_preset(Presets file, const Value& section);

/// The fitted constants, by names such as "hopper.matmul".
using Constants = std::map<std::string, double>;
const Constants& fitted_constants();

}  // namespace elsim::scenario
