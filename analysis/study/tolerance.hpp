#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/study/comparison.hpp"
#include "analysis/study/runner.hpp"

namespace elsim::study {

/// The precision that `--tolerance` asks for, and the limit of `--max-runs`.
struct Tolerance {
  double margin = 0;  // half-width of the goodput interval, as a fraction; 0 means no tolerance
  int most_runs = 0;
};

/// Returns a warning if `--max-runs` was reached before the tolerance was met. It is met once each policy's
/// goodput, and its difference from the best, is known to within the margin, and the runs had enough failures
/// for that to be trusted.
std::optional<std::string> tolerance_warning(const Comparison& comparison, Tolerance tolerance);

/// Simulates the ranges. With a tolerance, it extends each range until its intervals are tight enough or it
/// reaches the limit. The final length depends only on the results, and not on how many runs the journal
/// already had.
void run_until_tight(Runner& runner, const std::vector<Point>& points, std::vector<RunRange>& ranges,
                     Tolerance tolerance);

}  // namespace elsim::study
