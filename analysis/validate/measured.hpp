#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/scenario/scenario.hpp"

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
  bool is_recent = false;   // it is one of presets/measured/recent_runs.yaml
  bool is_complete = true;  // the scenario can say all that the run used
  std::string site;         // runs of one site share their GPUs and their software
};

/// Reads a table with the columns of presets/measured/step_times.csv or memory.csv. Appends notes on columns
/// that are ignored and on values that are assumed.
std::vector<Measurement> read_measurements(const std::string& csv, const std::string& name,
                                           std::vector<std::string>& notes);
/// Returns the step times and the memory figures in presets/measured.
std::vector<Measurement> published_measurements();

scenario::Scenario read_run(const Measurement& measurement,
                            const scenario::Constants& constants = scenario::fitted_constants(),
                            const std::vector<scenario::Override>& changes = {});

/// Returns elsim's prediction of the measurement, in the same unit.
double predict(const Measurement& measurement,
               const scenario::Constants& constants = scenario::fitted_constants(),
               const std::vector<scenario::Override>& changes = {});

}  // namespace elsim::validate
