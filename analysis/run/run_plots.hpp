#pragma once

#include <vector>

#include "analysis/output/plot.hpp"
#include "analysis/study/comparison.hpp"

namespace elsim::run {

/// Steps over time, and how far each policy is behind a job that is never disturbed.
output::Plot progress_plot(const study::ScenarioInfo& about, const study::Comparison& comparison);
/// Where the time went that was not useful.
output::Plot time_plot(const study::ScenarioInfo& about, const study::Comparison& comparison);
/// Each reconfiguration of the first run, by phase.
output::Plot reconfiguration_plot(const study::ScenarioInfo& about, const study::Comparison& comparison);
/// Each policy's goodput less that of `base`, with its interval.
output::Plot differences_plot(const study::ScenarioInfo& about, const study::Comparison& comparison,
                              const study::PolicyRuns& base, study::Column column);
/// The share of the runs that have finished, over time.
output::Plot finish_plot(const study::ScenarioInfo& about, const study::Comparison& comparison);

}  // namespace elsim::run
