// The computation behind `elsim validate`: the errors of elsim's predictions against measured runs.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/output/plot.hpp"
#include "analysis/validate/measured.hpp"
#include "analysis/validate/measured_recoveries.hpp"
#include "analysis/validate/recovery_checks.hpp"

namespace elsim::validate {

struct Prediction {
  Measurement measurement;
  double value = 0;

  /// Returns the relative error, which is positive if elsim overestimates.
  double error() const { return value / measurement.value - 1; }
};

/// The errors on the figures of one source, or of all sources.
struct ErrorSummary {
  std::string source;
  int count = 0;
  double mean = 0;  // mean absolute error
  double worst = 0;
  double bias = 0;
  std::optional<double> held_out;  // mean absolute error when the source is left out of the fit
};

struct ValidationSection {
  std::vector<Prediction> predictions;
  std::vector<ErrorSummary> sources;
  ErrorSummary all;
};

/// How far the predictions of measured recoveries are off. Their errors span orders of magnitude, so they are
/// given as factors.
struct RecoveryValidation {
  struct Summary {
    std::string source;
    int count = 0;
    double median = 1;
    double worst = 1;
    double held_out = 1;  // the median when each source in turn is left out of the fit
  };
  std::vector<std::pair<MeasuredRecovery, Seconds>> predictions;
  std::vector<Summary> sources;
  Summary all;
};
RecoveryValidation validate_recoveries();

/// The errors on a site's other runs after calibrating on three of them.
struct CalibratedErrors {
  double all_factors = 0;
  double one_factor = 0;  // if all times are only scaled alike
};

struct Validation {
  ValidationSection step_time;
  std::vector<ErrorSummary>
      groups;  // of step times: the earlier runs, the recent ones, and those with experts
  std::optional<CalibratedErrors> calibrated;
  /// The runs that elsim says do not fit in memory, although their scenarios say all that they used.
  std::vector<std::string> said_not_to_fit;
  ValidationSection memory;
  ValidationSection memory_formulas;
  std::optional<RecoveryValidation> measured_recoveries;
  std::vector<RecoveryCheck> recovery;
  std::vector<std::string> notes;
};

/// Predicts each measurement and summarizes the errors. Pass `fitted_on` if these are the runs that the
/// constants were fitted on, for which held-out errors are known.
Validation validate(const std::vector<Measurement>& measurements, bool fitted_on);

std::string validation_json(const Validation& validation);
std::string validation_tables(const Validation& validation);
/// Plots predicted against measured values, with a series for each source. The section must have predictions.
output::Plot validation_plot(const std::string& name, const ValidationSection& section);
output::Plot recoveries_plot(const RecoveryValidation& validation);

}  // namespace elsim::validate
