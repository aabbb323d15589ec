#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "sim/scenario/reader.hpp"

namespace elsim::scenario {

/// The files in presets/, which are built into the program.
enum class Presets : std::uint8_t {
  models,
  gpus,
  clusters,
  policies,
  fault_mixes,
  stacks,
  constants,
  recovery_constants
};

const Node& presets(Presets file);
/// Returns the format of a key that names one of those presets.
Format preset_names(Presets file);

/// Returns the preset that `name` names. Its keys take the origin of `name`, so that errors point to the
/// user's file.
Node preset(Presets file, const Value& name);

/// Expands a section into a plain map. The section may be the name of a preset, or a map whose optional
/// `like` key names a preset to start from.
Value with_preset(Presets file, const Value& section);

/// The performance model's fitted constants, keyed by names such as "hopper.matmul".
using Constants = std::map<std::string, double>;
const Constants& fitted_constants();

}  // namespace elsim::scenario
