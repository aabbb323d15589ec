// Builds what `elsim calibrate` prints.

#include <cmath>
#include <sstream>

#include <fmt/format.h>

#include "analysis/calibrate/calibration.hpp"
#include "analysis/output/json.hpp"
#include "analysis/output/table.hpp"
#include "sim/scenario/calibration.hpp"

namespace elsim::calibrate {
namespace {

double mean_error(const SiteCalibration& calibration, Seconds CalibratedRun::* predicted) {
  double sum = 0;
  for (const CalibratedRun& run : calibration.runs) sum += std::abs(run.*predicted / run.measured - 1);
  return sum / static_cast<double>(calibration.runs.size());
}

output::Json block_of(const SiteCalibration& calibration) {
  output::Json block;
  for (const CalibratedRun& run : calibration.runs) block["from"].push_back(run.name);
  for (std::size_t i = 0; i < calibration.factors.size(); ++i)
    block[scenario::site_factors()[i].name] = std::round(std::exp(calibration.factors[i]) * 1000) / 1000;
  return block;
}

}  // namespace

std::string calibration_json(const SiteCalibration& calibration) {
  output::Json runs;
  for (const CalibratedRun& run : calibration.runs) {
    runs.push_back({{"name", run.name},
                    {"measured_s", run.measured.value},
                    {"before_s", run.before.value},
                    {"after_s", run.after.value}});
  }
  return output::json_text({{"version", scenario::format_version},
                            {"calibration", block_of(calibration)},
                            {"error_before", mean_error(calibration, &CalibratedRun::before)},
                            {"error_after", mean_error(calibration, &CalibratedRun::after)},
                            {"runs", runs},
                            {"warnings", calibration.warnings},
                            {"notes", calibration.notes}});
}

std::string calibration_yaml(const SiteCalibration& calibration) {
  output::Table rows{{"run", "measured", "error before", "error after"}};
  for (const CalibratedRun& run : calibration.runs) {
    rows.push_back({run.name, to_text(run.measured),
                    fmt::format("{:+.1f}%", 100 * (run.before / run.measured - 1)),
                    fmt::format("{:+.1f}%", 100 * (run.after / run.measured - 1))});
  }
  rows.push_back({"mean absolute error", "",
                  fmt::format("{:.1f}%", 100 * mean_error(calibration, &CalibratedRun::before)),
                  fmt::format("{:.1f}%", 100 * mean_error(calibration, &CalibratedRun::after))});
  std::string text;
  std::istringstream lines(output::format_table(rows));
  for (std::string line; std::getline(lines, line);) text += "# " + line + '\n';
  text += "calibration:\n";
  const output::Json block = block_of(calibration);
  for (const auto& [key, value] : block.items()) text += fmt::format("  {}: {}\n", key, value.dump());
  return text;
}

}  // namespace elsim::calibrate
