#include "analysis/calibrate/calibration.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sim/scenario/calibration.hpp"

namespace elsim::calibrate {
namespace {

// A factor is kept within this many of its usual spreads. A run that needs more is more likely described
// wrongly.
constexpr double most_spreads = 5;
// A run that the calibration misses by more than this share gets a warning.
constexpr double tolerated_error = 0.1;

Seconds predicted(const study::ScenarioSource& source, const LogFactors& factors) {
  const planner::JobSpec job = source.read(with_factors(factors)).job;
  const Placement placement(job.workload, job.layout.value_or(Layout{}));
  return to_seconds(StepSimulator(placement, {}, Fidelity::jump).step().duration);
}

CalibratedRun read_run(const study::ScenarioSource& source, std::vector<std::string>& notes) {
  scenario::Node document = source.document;
  for (const scenario::Override& change : source.overrides) apply(change, document);
  const LogFactors none(scenario::site_factors().size());
  const scenario::Scenario scenario = source.read(with_factors(none));
  const scenario::Value measured = scenario::Value(document)["training"]["step_time"];
  if (!measured)
    measured.fail("is missing; calibrate needs the step time that was measured for each scenario");
  if (!scenario.job.layout)
    measured.fail("needs the layout that it was measured in; give layout.tp, pp and dp");
  for (const std::string& note : scenario.notes) {
    if (!note.starts_with(scenario::calibration_note)) notes.push_back(scenario.name + ": " + note);
  }
  return {scenario.name, measured.time(scenario::Zero::refused), predicted(source, none)};
}

std::vector<std::string> warnings_about(const SiteCalibration& calibration) {
  std::vector<std::string> missed;
  for (const CalibratedRun& run : calibration.runs) {
    const double error = run.after / run.measured - 1;
    if (std::abs(error) > tolerated_error)
      missed.push_back(fmt::format("{} by {:+.0f}%", run.name, 100 * error));
  }
  std::vector<std::string> warnings;
  if (!missed.empty()) {
    warnings.push_back(
        fmt::format("{}: the calibration still misses {}; check that each scenario describes what ran",
                    calibration.runs.size() > 1 ? "the runs contradict each other or the model"
                                                : "the run contradicts the model",
                    fmt::join(missed, ", ")));
  }
  for (std::size_t i = 0; i < calibration.factors.size(); ++i) {
    const scenario::SiteFactor& factor = scenario::site_factors()[i];
    if (std::abs(calibration.factors[i]) < (most_spreads - 1) * factor.spread) continue;
    warnings.push_back(
        fmt::format("a factor of {:.2g} on {} is far from those of known sites; check the units of "
                    "the step times, the batches and the GPUs",
                    std::exp(calibration.factors[i]), factor.name));
  }
  return warnings;
}

}  // namespace

std::vector<scenario::Override> with_factors(const LogFactors& factors) {
  std::vector<std::string> keys;
  keys.reserve(factors.size());
  for (std::size_t i = 0; i < factors.size(); ++i)
    keys.push_back(fmt::format("{}: {:.6f}", scenario::site_factors()[i].name, std::exp(factors[i])));
  return {{"training.step_time=null", "calibrate"},
          {"calibration=null", "calibrate"},
          {fmt::format("calibration={{{}}}", fmt::join(keys, ", ")), "calibrate"}};
}

SiteCalibration calibrate(const std::vector<study::ScenarioSource>& scenarios) {
  constexpr int linearizations = 4;
  SiteCalibration calibration{LogFactors(scenario::site_factors().size())};
  for (const study::ScenarioSource& source : scenarios)
    calibration.runs.push_back(read_run(source, calibration.notes));
  for (int round = 0; round < linearizations; ++round) {
    std::vector<LinearError> errors;
    for (std::size_t i = 0; i < scenarios.size(); ++i) {
      const auto error = [&](const LogFactors& factors) {
        return std::log(predicted(scenarios[i], factors) / calibration.runs[i].measured);
      };
      errors.push_back(linearize(error, calibration.factors));
    }
    calibration.factors = most_likely_factors(errors);
    for (std::size_t i = 0; i < calibration.factors.size(); ++i) {
      const double limit = most_spreads * scenario::site_factors()[i].spread;
      const double factor = std::exp(std::clamp(calibration.factors[i], -limit, limit));
      calibration.factors[i] = std::log(std::round(factor * 1000) / 1000);  // as it is printed
    }
  }
  for (std::size_t i = 0; i < scenarios.size(); ++i)
    calibration.runs[i].after = predicted(scenarios[i], calibration.factors);
  calibration.warnings = warnings_about(calibration);
  return calibration;
}

}  // namespace elsim::calibrate
