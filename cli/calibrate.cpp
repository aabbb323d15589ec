// `elsim calibrate` fits a site's own speed to the step times measured there.

#include "analysis/calibrate/calibration.hpp"
#include "cli/commands.hpp"

namespace elsim::cli {
namespace {

void calibrate_site(const Arguments& arguments, const Console& console) {
  std::vector<study::ScenarioSource> scenarios{arguments.source()};
  while (scenarios.size() < arguments.files().size()) scenarios.push_back(arguments.source(scenarios.size()));
  const calibrate::SiteCalibration calibration = calibrate::calibrate(scenarios);
  for (const std::string& note : calibration.notes) console.warn(note);
  for (const std::string& warning : calibration.warnings) console.warn(warning);
  console.out << (arguments.has("json") ? calibration_json(calibration) : calibration_yaml(calibration));
}

}  // namespace

const Command calibrate_command{
    "calibrate",
    "SCENARIO...",
    "Fit your site's speed to scenarios that each have a measured training.step_time",
    "elsim calibrate small.yaml wide.yaml deep.yaml > site.yaml",
    {},
    calibrate_site};

}  // namespace elsim::cli
