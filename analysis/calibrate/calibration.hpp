// The computation behind `elsim calibrate`: a site's factors, from the step times measured there.

#pragma once

#include <string>
#include <vector>

#include "analysis/calibrate/site_fit.hpp"
#include "analysis/study/point.hpp"

namespace elsim::calibrate {

struct CalibratedRun {
  std::string name;
  Seconds measured;
  Seconds before;  // predicted without a calibration
  Seconds after;
};

struct SiteCalibration {
  LogFactors factors;
  std::vector<CalibratedRun> runs;
  std::vector<std::string> warnings;
  std::vector<std::string> notes;
};

/// Returns the changes that give a scenario these factors, and take its own measured step time away.
std::vector<scenario::Override> with_factors(const LogFactors& factors);

/// Each scenario must have a layout and a `training.step_time`.
SiteCalibration calibrate(const std::vector<study::ScenarioSource>& scenarios);

std::string calibration_json(const SiteCalibration& calibration);
/// Returns a YAML file with the `calibration` block, and the errors as comments.
std::string calibration_yaml(const SiteCalibration& calibration);

}  // namespace elsim::calibrate
