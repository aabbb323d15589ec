#pragma once

#include <string>
#include <vector>

#include "analysis/study/comparison.hpp"

namespace elsim::run {

/// The first run of each policy, in order of time.
std::string events_csv(const study::Comparison& comparison);
/// A row for each policy and run.
std::string runs_csv(const study::Comparison& comparison);

std::string runs_header();
/// Appends the rows of runs.csv, each beginning with `front`. `first` is the number of the first run.
void add_run_rows(std::string& text, const std::string& front, const study::Comparison& comparison,
                  int first);

}  // namespace elsim::run
