#include "analysis/validate/validation.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "sim/layout/memory.hpp"

namespace elsim::validate {
namespace {

void add_error(ErrorSummary& summary, double error, std::optional<double> held_out) {
  const double weight = 1.0 / ++summary.count;
  summary.mean = std::lerp(summary.mean, std::abs(error), weight);
  summary.bias = std::lerp(summary.bias, error, weight);
  if (std::abs(error) > std::abs(summary.worst)) summary.worst = error;
  if (held_out) summary.held_out = std::lerp(summary.held_out.value_or(0), *held_out, weight);
}

void add_run(Validation& validation, const Measurement& run, double error, std::optional<double> held_out) {
  const planner::JobSpec job = read_run(run).job;
  const Placement placement(job.workload, job.layout.value_or(Layout{}));
  if (run.is_complete && memory_shortage(job.workload.cluster, memory_by_stage(placement, {})))
    validation.said_not_to_fit.push_back(run.id);
  if (validation.groups.empty()) return;
  add_error(validation.groups[run.is_recent ? 1 : 0], error, held_out);
  // The fit keeps a left-out error only for a whole source, and sources mix dense models with experts.
  if (run.is_recent && job.workload.model->experts() > 0) add_error(validation.groups[2], error, {});
}

}  // namespace

Validation validate(const std::vector<Measurement>& measurements, bool fitted_on) {
  Validation validation;
  if (fitted_on) {
    validation.groups = {{"earlier runs"}, {"recent runs"}, {"recent runs with experts"}};
    const scenario::Constants& constants = scenario::fitted_constants();
    validation.calibrated = {constants.at("calibrated.all_factors"), constants.at("calibrated.one_factor")};
  }
  for (const Measurement& measurement : measurements) {
    const bool timed = measurement.of == Measurement::Of::step_time;
    ValidationSection& memory =
        measurement.of == Measurement::Of::memory ? validation.memory : validation.memory_formulas;
    ValidationSection& section = timed ? validation.step_time : memory;
    const double error =
        section.predictions.emplace_back(Prediction{measurement, predict(measurement)}).error();

    std::optional<double> held_out;
    const auto known = scenario::fitted_constants().find("held_out." + measurement.source);
    if (timed && fitted_on && known != scenario::fitted_constants().end()) held_out = known->second;
    auto source = std::ranges::find(section.sources, measurement.source, &ErrorSummary::source);
    if (source == section.sources.end()) source = section.sources.insert(source, {measurement.source});
    add_error(*source, error, held_out);
    add_error(section.all, error, held_out);
    if (timed) add_run(validation, measurement, error, held_out);
  }
  return validation;
}

RecoveryValidation validate_recoveries() {
  RecoveryValidation validation;
  std::map<std::string, std::vector<double>> ratios;
  for (const MeasuredRecovery& measured : measured_recoveries()) {
    const Seconds predicted = validation.predictions.emplace_back(measured, predict(measured)).second;
    for (const std::string& source : {measured.source, std::string("all")})
      ratios[source].push_back(predicted / measured.time);
  }
  for (const auto& [source, own] : ratios) {
    const double worst = std::max(std::ranges::max(own), 1 / std::ranges::min(own));
    auto& summary = source == "all" ? validation.all : validation.sources.emplace_back();
    summary = {source, static_cast<int>(own.size()), median_factor(own), worst,
               scenario::fitted_constants().at("held_out_factor." + source)};
  }
  return validation;
}

}  // namespace elsim::validate
