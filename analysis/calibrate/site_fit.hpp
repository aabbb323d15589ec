// Fits a site's factors to its measured steps. It knows nothing of scenarios, only errors and their slopes.

#pragma once

#include <functional>
#include <vector>

namespace elsim::calibrate {

/// The logarithm of each of `scenario::site_factors()`.
using LogFactors = std::vector<double>;

/// The logarithm of a run's predicted over its measured time, as a linear function of the factors.
struct LinearError {
  double at_zero = 0;
  std::vector<double> slopes;

  double at(const LogFactors& factors) const;
};

/// Linearizes a run's error around the factors, by finite differences.
LinearError linearize(const std::function<double(const LogFactors&)>& error, const LogFactors& around);

/// Returns the most likely factors, given how much each usually differs between sites. A run that disagrees
/// with the others has little influence.
LogFactors most_likely_factors(const std::vector<LinearError>& runs);

}  // namespace elsim::calibrate
