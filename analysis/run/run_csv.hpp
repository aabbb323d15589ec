#pragma once

#include <string>
#include <vector>

#include "analysis/study/comparison.hpp"

namespace elsim::run {

/// Returns events.csv: the events of each policy's first run, in order of time.
std::string events_csv(const study::Comparison& comparison);
/// Returns runs.csv, which has a row for each policy and run.
std::string runs_csv(const study::Comparison& comparison);

std::string runs_header();
/// Appends rows of runs.csv to `text`, each prefixed with `front`. `first` is the number of the first run.
void add_run_rows(std::string& text, const std::string& front, const study::Comparison& comparison,
                  int first);

}  // namespace elsim::run
