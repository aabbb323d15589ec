#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/scenario/presets.hpp"

namespace elsim::validate {

/// One published figure, and the run that it belongs to.
struct Measurement {
  enum class Of : std::uint8_t { step_time, memory, layer_state, layer_activations };

  std::string id;
  std::string source;
  Of of = Of::step_time;
  double value = 0;         // seconds or bytes
  int stage = -1;           // the fullest
  scenario::Node scenario;  // as a user would write it
};

/// A table with the columns of presets/measured/step_times.csv or memory.csv. Adds notes on what is not read,
/// or is assumed.
std::vector<Measurement> read_measurements(const std::string& csv, const std::string& name,
                                           std::vector<std::string>& notes);
/// Those two tables.
std::vector<Measurement> published_measurements();

/// What elsim gives for it, in the same unit.
double predict(const Measurement& measurement,
               const scenario::Constants& constants = scenario::fitted_constants());

}  // namespace elsim::validate
