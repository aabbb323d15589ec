#include "analysis/study/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

namespace elsim {
namespace {

/// Resizes may take a job beyond its first size, where it is faster with good reason.
bool gains_by_losing(const Series& policy) {
  constexpr double noticeable_gain = 0.001;
  return !policy.runs.empty() && !policy.opening->grows &&
         policy.mean(Phase::degraded).value < policy.mean(Figure::elapsed_s).value * -noticeable_gain;
}

}  // namespace

std::vector<double> Series::sample(Column column) const {
  std::vector<double> values;
  values.reserve(runs.size());
  for (const RunRecord* run : runs) values.push_back((*run)[column]);
  return column.is_share() ? weighted(std::move(values), sample(Figure::elapsed_s)) : values;
}

Mean Series::lead_over(const Series& other, Column column) const {
  return paired_difference(sample(column), other.sample(column));
}

std::optional<std::string> Series::stalled() const {
  for (const RunRecord* run : runs) {
    if (!run->stalled.empty()) return run->stalled;
  }
  return std::nullopt;
}

std::optional<Seconds> Series::finish(double share) const {
  std::vector<double> times = sample(Figure::elapsed_s);
  for (std::size_t run = 0; run < runs.size(); ++run) {
    if (!runs[run]->stalled.empty()) times[run] = std::numeric_limits<double>::infinity();
  }
  const double time = quantile_of(times, share);
  return std::isfinite(time) ? std::optional(Seconds{time}) : std::nullopt;
}

std::optional<double> Series::fallback_rate() const {
  const double stored = mean(Source::checkpoint).value + mean(Source::scratch).value;
  const double all = stored + mean(Source::peer).value + mean(Source::replica).value;
  return opening->uses_memory && all > 0 ? std::optional(stored / all) : std::nullopt;
}

std::optional<double> Series::cost_per_billion_tokens() const {
  const double tokens = mean(Figure::tokens).value;
  return tokens > 0 ? std::optional(mean(Figure::cost).value / tokens * 1e9) : std::nullopt;
}

Comparison compare(const Point& point, const Records& records, int end, int first) {
  Comparison comparison{.runs = end - first, .random = point.random};
  for (const Case& each : point.cases) {
    const CaseRecord& record = records.at(each.key);
    if (!record.opening) throw std::logic_error("a policy was compared before it was run");
    Series series{each.name, &*record.opening, {}, record.story ? &*record.story : nullptr};
    for (int run = first; run < end && series.opening->infeasible.empty(); ++run)
      series.runs.push_back(&record.runs.at(run));
    comparison.policies.push_back(std::move(series));
  }
  return comparison;
}

std::vector<std::string> names_in(const Comparison& comparison) {
  std::vector<std::string> names;
  names.reserve(comparison.policies.size());
  for (const Series& policy : comparison.policies) names.push_back(policy.name);
  return names;
}

std::vector<std::string> warnings_of(const Comparison& comparison) {
  std::vector<std::string> all;
  for (const Series& policy : comparison.policies) {
    std::vector<std::string> own = policy.opening->warnings;
    if (gains_by_losing(policy)) {
      own.emplace_back(
          "a layout on fewer nodes beats the stated one, so losing nodes looks like a gain; start from a "
          "faster layout, or leave tp, pp and dp to the search");
    }
    for (const std::string& warning : own) all.push_back(fmt::format("policy {}: {}", policy.name, warning));
  }
  return all;
}

}  // namespace elsim
