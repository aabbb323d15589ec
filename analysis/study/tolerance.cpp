#include "analysis/study/tolerance.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/study/verdict.hpp"

namespace elsim::study {
namespace {

// These minimums keep a few runs that happen to agree, such as runs without any failure, from ending the
// study.
constexpr int fewest_runs = 10;
constexpr double fewest_failures = 30;
// These factors bound how much a range grows in one round, since a few runs give only a rough estimate of the
// spread.
constexpr double most_growth = 4;
constexpr double least_growth = 1.1;

/// Returns the number of runs needed divided by the number made. It is at most 1 if there are enough.
double shortfall(const Comparison& comparison, double tolerance) {
  const PolicyRuns* best = verdict_of(comparison).best;
  double widest = 0;
  std::optional<double> failures;
  for (const PolicyRuns& policy : comparison.policies) {
    if (policy.runs.empty()) continue;
    widest = std::max(widest, policy.mean("goodput").margin.value_or(0));
    if (best != nullptr) widest = std::max(widest, best->lead_over(policy).margin.value_or(0));
    const double met = std::max(policy.mean("failures").value, policy.mean("interruptions").value);
    failures = std::max(failures.value_or(0), met * comparison.runs);
  }
  const double needed = std::pow(widest / tolerance, 2);
  if (!comparison.random || !failures || *failures >= fewest_failures) return needed;
  // Slow nodes cause spread without any failures. In that case the minimum number of failures does not apply.
  return widest > 0 && *failures == 0 ? needed : std::max(needed, fewest_failures / std::max(*failures, 1.0));
}

}  // namespace

std::optional<std::string> tolerance_warning(const Comparison& comparison, Tolerance tolerance) {
  if (tolerance.margin == 0 || shortfall(comparison, tolerance.margin) <= 1) return std::nullopt;
  return fmt::format(
      "after {} runs the intervals are wider than the tolerance, or rest on too few failures; raise "
      "--max-runs",
      comparison.runs);
}

void run_until_tight(Runner& runner, const std::vector<Point>& points, std::vector<RunRange>& ranges,
                     Tolerance tolerance) {
  if (tolerance.margin == 0) {
    runner.run(points, ranges);
    return;
  }
  for (RunRange& range : ranges) {
    if (points[range.point].random)
      range.end = std::max(range.end, std::min(fewest_runs, tolerance.most_runs));
  }
  for (bool more = true; more;) {
    runner.run(points, ranges);
    more = false;
    double expected = 0;
    for (RunRange& range : ranges) {
      const Point& point = points[range.point];
      const double factor = shortfall(compare(point, runner.records(), range.end), tolerance.margin);
      if (factor <= 1 || range.end >= tolerance.most_runs) continue;
      const auto grown = [&](double by) {
        return std::min<double>(std::ceil(range.end * by), tolerance.most_runs);
      };
      expected += (grown(factor) - range.end) * static_cast<double>(point.cases.size());
      range.end = static_cast<int>(grown(std::clamp(factor, least_growth, most_growth)));
      more = true;
    }
    runner.expect(static_cast<std::size_t>(expected));
  }
}

}  // namespace elsim::study
