// Builds the plot of where each policy's time went.

#include <fmt/format.h>

#include "analysis/output/stacked_bars.hpp"
#include "analysis/run/run_plots.hpp"

namespace elsim::run {

output::Plot time_plot(const study::ScenarioInfo& about, const study::Comparison& comparison) {
  output::StackedBars chart{"time", about.name + ": where the time went",
                            "share of the elapsed time that was not useful (%)"};
  for (std::size_t phase = 1; phase < phase_count; ++phase) chart.phases.push_back(static_cast<Phase>(phase));
  for (const study::PolicyRuns& policy : comparison.policies) {
    if (policy.runs.empty()) continue;
    output::Bar bar{
        policy.name,
        {},
        fmt::format("goodput {:.2f}%{}", 100 * policy.goodput(), policy.start->lossy ? " (lossy)" : "")};
    const double elapsed = std::max(policy.mean("elapsed_s").value, to_seconds(Time{1}).value);
    for (const Phase phase : chart.phases) bar.values.push_back(100 * (policy.mean(phase).value / elapsed));
    chart.bars.push_back(bar);
  }
  return output::to_plot(chart);
}

}  // namespace elsim::run
