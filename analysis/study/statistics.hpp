#pragma once

#include <optional>
#include <span>
#include <vector>

namespace elsim::study {

/// A sample's mean, and half the width of Student's 95% interval for it, which a sample of one lacks.
struct Mean {
  double value = 0;
  std::optional<double> margin;

  double low() const { return value - margin.value_or(0); }
  double high() const { return value + margin.value_or(0); }
  bool covers_zero() const { return low() <= 0 && high() >= 0; }
};

/// The sample must not be empty.
Mean mean_of(std::span<const double> sample);
/// Of the differences, pair by pair, as far as both go.
Mean paired_difference(std::span<const double> first, std::span<const double> second);
/// Values whose mean is the sample's weighted mean, and whose spread is that mean's by the delta method.
std::vector<double> weighted(std::vector<double> sample, std::span<const double> weights);
/// Interpolated between the two nearest values, as NumPy and R do.
double quantile_of(std::vector<double> sample, double share);

/// About how many runs give an interval without 0 four times in five, if the mean and the spread of these
/// runs are the true ones. Nothing if that is over 100,000.
std::optional<int> runs_to_resolve(Mean mean, int runs);

}  // namespace elsim::study
