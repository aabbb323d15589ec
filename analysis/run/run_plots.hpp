#pragma once

#include <vector>

#include "analysis/output/plot.hpp"
#include "analysis/study/comparison.hpp"

namespace elsim::run {

/// Plots steps over time, and how far each policy is behind a job that is never disturbed.
output::Plot progress_plot(const study::ScenarioInfo& about, const study::Comparison& comparison);
/// Plots each policy's time that was not useful, divided by phase.
output::Plot time_plot(const study::ScenarioInfo& about, const study::Comparison& comparison);
/// Plots each reconfiguration of the first run, divided by phase.
output::Plot reconfiguration_plot(const study::ScenarioInfo& about, const study::Comparison& comparison);
/// Plots each policy's difference from `base` in `column`, with its 95% interval.
output::Plot differences_plot(const study::ScenarioInfo& about, const study::Comparison& comparison,
                              const study::PolicyRuns& base, study::Column column);
/// Plots the fraction of the runs that have finished, over time.
output::Plot finish_plot(const study::ScenarioInfo& about, const study::Comparison& comparison);

}  // namespace elsim::run
