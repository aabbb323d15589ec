#include <fmt/format.h>

#include "analysis/plots/run_plots.hpp"
#include "analysis/plots/stacked_bars.hpp"

namespace elsim {

Plot time_plot(const About& about, const Comparison& comparison) {
  StackedBars chart{"time", about.name + ": where the time went",
                    "share of the elapsed time that was not useful (%)"};
  for (std::size_t phase = 1; phase < phase_count; ++phase) chart.phases.push_back(static_cast<Phase>(phase));
  for (const Series& policy : comparison.policies) {
    if (policy.runs.empty()) continue;
    Bar bar{
        policy.name,
        {},
        fmt::format("goodput {:.2f}%{}", 100 * policy.goodput(), policy.opening->lossy ? " (lossy)" : "")};
    const double elapsed = std::max(policy.mean(Figure::elapsed_s).value, to_seconds(Time{1}).value);
    for (const Phase phase : chart.phases) bar.values.push_back(100 * (policy.mean(phase).value / elapsed));
    chart.bars.push_back(bar);
  }
  return to_plot(chart);
}

}  // namespace elsim
