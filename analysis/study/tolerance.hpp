#pragma once

#include <vector>

#include "analysis/study/comparison.hpp"
#include "analysis/study/runner.hpp"

namespace elsim::study {

/// The precision that `--tolerance` asks for, and the limit of `--max-runs`.
struct Tolerance {
  double margin = 0;  // half-width of the goodput interval, as a fraction; 0 means no tolerance
  int most_runs = 0;
};

/// Returns whether each policy's goodput, and its difference from the best, is known to within `margin`, and
/// the runs met enough failures for that to be trusted.
bool is_tight(const Comparison& comparison, double margin);

/// Simulates the ranges. With a tolerance, it extends each range until its intervals are tight enough or it
/// reaches the limit. The final length depends only on the results, and not on how many runs the journal
/// already had.
void run_until_tight(Runner& runner, const std::vector<Point>& points, std::vector<RunRange>& ranges,
                     Tolerance tolerance);

}  // namespace elsim::study
