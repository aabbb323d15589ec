#pragma once

#include <vector>

#include "analysis/study/comparison.hpp"
#include "analysis/study/runner.hpp"

namespace elsim::study {

struct Tolerance {
  double margin = 0;  // of goodput, as a share; 0 asks for nothing
  int most_runs = 0;
};

/// Whether each policy's goodput, and its difference from the best, has so small a margin, on enough failures
/// to trust it.
bool is_tight(const Comparison& comparison, double margin);

/// Makes the runs, and with a tolerance lengthens each range until its intervals are that tight. How far
/// depends on the runs alone, and not on how many of them the journal had.
void run_until_tight(Runner& runner, const std::vector<Point>& points, std::vector<RunRange>& ranges,
                     Tolerance tolerance);

}  // namespace elsim::study
