#include "analysis/calibrate/site_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sim/scenario/calibration.hpp"

namespace elsim::calibrate {
namespace {

// The share by which the best factors still miss an ordinary run. The loss is quadratic up to this error and
// linear beyond it (Huber's loss).
constexpr double usual_error = 0.03;

}  // namespace

double LinearError::at(const LogFactors& factors) const {
  return std::inner_product(slopes.begin(), slopes.end(), factors.begin(), at_zero);
}

LinearError linearize(const std::function<double(const LogFactors&)>& error, const LogFactors& around) {
  constexpr double step = 0.05;
  const double here = error(around);
  LinearError linear{here};
  for (std::size_t i = 0; i < around.size(); ++i) {
    LogFactors moved = around;
    moved[i] += step;
    linear.at_zero -= linear.slopes.emplace_back((error(moved) - here) / step) * around[i];
  }
  return linear;
}

LogFactors most_likely_factors(const std::vector<LinearError>& runs) {
  // This is coordinate descent on reweighted least squares. It takes many rounds, as the slopes are alike.
  constexpr int rounds = 1000;
  const std::vector<scenario::SiteFactor>& known = scenario::site_factors();
  LogFactors factors(known.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < factors.size(); ++i) {
      double curvature = 1 / (known[i].spread * known[i].spread);
      double gradient = factors[i] * curvature;
      for (const LinearError& run : runs) {
        const double error = run.at(factors);
        const double weight = 1 / (usual_error * std::max(usual_error, std::abs(error)));
        gradient += weight * run.slopes[i] * error;
        curvature += weight * run.slopes[i] * run.slopes[i];
      }
      factors[i] -= gradient / curvature;
    }
  }
  return factors;
}

}  // namespace elsim::calibrate
