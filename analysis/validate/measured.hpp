#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/scenario/presets.hpp"

namespace elsim::validate {

/// One measured or published figure, and the training run that it belongs to.
struct Measurement {
  enum class Of : std::uint8_t { step_time, memory, layer_state, layer_activations };

  std::string id;
  std::string source;
  Of of = Of::step_time;
  double value = 0;         // in seconds or bytes
  int stage = -1;           // the pipeline stage; -1 means the fullest one
  scenario::Node scenario;  // the run as a user would write it in a scenario
};

/// Reads a table with the columns of presets/measured/step_times.csv or memory.csv. Appends notes on columns
/// that are ignored and on values that are assumed.
std::vector<Measurement> read_measurements(const std::string& csv, const std::string& name,
                                           std::vector<std::string>& notes);
/// Returns the rows of the two built-in tables in presets/measured.
std::vector<Measurement> published_measurements();

/// Returns elsim's prediction of the measurement, in the same unit.
double predict(const Measurement& measurement,
               const scenario::Constants& constants = scenario::fitted_constants());

}  // namespace elsim::validate
