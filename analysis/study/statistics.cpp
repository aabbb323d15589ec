#include "analysis/study/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <boost/math/distributions/students_t.hpp>

namespace elsim::study {

Mean mean_of(std::span<const double> sample) {
  if (sample.size() == 1) return {sample.front()};
  const auto count = static_cast<double>(sample.size());
  // Sum the offsets from the first value, so that equal values give exactly that mean and no spread.
  double offsets = 0;
  for (const double value : sample) offsets += value - sample.front();
  const double centre = sample.front() + offsets / count;
  double squares = 0;
  for (const double value : sample) squares += (value - centre) * (value - centre);
  if (std::isnan(centre)) return {centre};
  if (squares == 0) return {centre, 0};
  return {centre,
          quantile(boost::math::students_t(count - 1), 0.975) * std::sqrt(squares / (count - 1) / count)};
}

Mean paired_difference(std::span<const double> first, std::span<const double> second) {
  std::vector<double> differences(std::min(first.size(), second.size()));
  for (std::size_t i = 0; i < differences.size(); ++i) differences[i] = first[i] - second[i];
  return mean_of(differences);
}

std::vector<double> weighted(std::vector<double> sample, std::span<const double> weights) {
  if (std::ranges::adjacent_find(weights, std::not_equal_to{}) == weights.end()) return sample;
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  const double centre = std::inner_product(sample.begin(), sample.end(), weights.begin(), 0.0) / total;
  for (std::size_t i = 0; i < sample.size(); ++i)
    sample[i] = centre + (sample[i] - centre) * weights[i] / total * static_cast<double>(sample.size());
  return sample;
}

double quantile_of(std::vector<double> sample, double share) {
  std::ranges::sort(sample);
  const double place = share * static_cast<double>(sample.size() - 1);
  const double below = sample[static_cast<std::size_t>(std::floor(place))];
  const double above = sample[static_cast<std::size_t>(std::ceil(place))];
  return below == above ? below : below + (above - below) * (place - std::floor(place));
}

std::optional<int> runs_to_resolve(Mean mean, int runs) {
  constexpr int most_runs = 100'000;
  constexpr double power = 0.8;
  if (!mean.margin || mean.value == 0) return std::nullopt;
  const auto t = [](int count, double share) { return quantile(boost::math::students_t(count - 1), share); };
  const double deviation = *mean.margin / t(runs, 0.975) * std::sqrt(runs);
  for (int count = runs + 1; count <= most_runs; count += std::max(count / 20, 1)) {
    if ((t(count, 0.975) + t(count, power)) * deviation / std::sqrt(count) <= std::abs(mean.value))
      return count;
  }
  return std::nullopt;
}

}  // namespace elsim::study
