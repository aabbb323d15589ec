#pragma once

#include <optional>
#include <span>
#include <vector>

namespace elsim::study {

/// A sample's mean, and half the width of its 95% Student's t interval. A sample of one value has no margin.
struct Mean {
  double value = 0;
  std::optional<double> margin;

  double low() const { return value - margin.value_or(0); }
  double high() const { return value + margin.value_or(0); }
  bool covers_zero() const { return low() <= 0 && high() >= 0; }
};

/// Returns the mean of a sample, which must not be empty.
Mean mean_of(std::span<const double> sample);
/// Returns the mean of the pairwise differences, over the length of the shorter sample.
Mean paired_difference(std::span<const double> first, std::span<const double> second);
/// Transforms a sample so that its plain mean is the weighted mean of the original, and its spread gives the
/// standard error of that weighted mean by the delta method.
std::vector<double> weighted(std::vector<double> sample, std::span<const double> weights);
/// Returns a quantile, interpolated between the two nearest values as NumPy and R do.
double quantile_of(std::vector<double> sample, double share);

/// Estimates how many runs give an interval that excludes 0 with a power of 80%, assuming that the observed
/// mean and spread are the true ones. Returns nothing if that takes more than 100,000 runs.
std::optional<int> runs_to_resolve(Mean mean, int runs);

}  // namespace elsim::study
