#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/validate/measured.hpp"
#include "analysis/validate/recovery_checks.hpp"

namespace elsim::validate {

struct Prediction {
  Measurement measurement;
  double value = 0;

  /// Relative, and above 0 where elsim gives too much.
  double error() const { return value / measurement.value - 1; }
};

/// The errors on the figures of one source, or of all.
struct ErrorSummary {
  std::string source;
  int count = 0;
  double mean = 0;  // of their sizes
  double worst = 0;
  double bias = 0;
  std::optional<double> held_out;  // the mean when the source is left out of the fit
};

struct ValidationSection {
  std::vector<Prediction> predictions;
  std::vector<ErrorSummary> sources;
  ErrorSummary all;
};

struct Validation {
  ValidationSection step_time;
  ValidationSection memory;
  ValidationSection memory_formulas;
  std::vector<RecoveryCheck> recovery;
  std::vector<std::string> notes;
};

/// `fitted_on`: these are the runs that the constants were fitted on, so held-out errors are known.
Validation validate(const std::vector<Measurement>& measurements, bool fitted_on);

std::string validation_json(const Validation& validation);
std::string validation_tables(const Validation& validation);

}  // namespace elsim::validate
