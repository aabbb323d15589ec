// Builds the bar charts of time by phase: for each reconfiguration of the first run, and for whole runs.

#include <algorithm>
#include <map>
#include <ranges>

#include <fmt/format.h>

#include "analysis/output/stacked_bars.hpp"
#include "analysis/output/words.hpp"
#include "analysis/run/run_report.hpp"

namespace elsim::run {
namespace {

constexpr std::size_t most_rows = 72;

/// Returns the stops of all policies by the time of their incident. Each list begins with a heading.
std::map<double, std::vector<output::StopCost>> stops_by_incident(const study::Comparison& comparison) {
  std::map<double, std::vector<output::StopCost>> by_time;
  for (const study::PolicyRuns& policy : comparison.policies) {
    if (policy.run_log == nullptr) continue;
    for (const study::RunLog::Stop& stop : policy.run_log->stops) {
      std::vector<output::StopCost>& group = by_time[stop.trigger.at_s];
      if (group.empty())
        group.push_back({fmt::format("{}: {}", to_text(Seconds{stop.trigger.at_s}), stop.trigger.text)});
      group.push_back({policy.name, stop.time_s,
                       stop.source.empty()
                           ? "unfinished"
                           : fmt::format("{} from {}", to_text(Bytes{stop.bytes}), stop.source)});
    }
  }
  return by_time;
}

}  // namespace

std::vector<output::Plot> reconfiguration_plots(const study::ScenarioInfo& about,
                                                const study::Comparison& comparison) {
  const std::map<double, std::vector<output::StopCost>> groups = stops_by_incident(comparison);
  const std::size_t shown =
      std::min(groups.size(), std::max<std::size_t>(most_rows / (comparison.policies.size() + 1), 1));
  std::vector<output::StopCost> stops;
  for (const auto& [_, group] : groups | std::views::take(shown))
    stops.insert(stops.end(), group.begin(), group.end());
  const auto title = [&](const char* what) {
    if (groups.empty()) return about.name + ": the job was never reconfigured";
    return fmt::format(
        "{}: {} each reconfiguration{}", about.name, what,
        shown < groups.size() ? fmt::format(" (the first {} of {} incidents)", shown, groups.size()) : "");
  };
  return output::stop_plots(
      {"reconfigurations", "moves"}, {title("the cost of"), title("moving the state in")},
      {output::reconfiguration_phases.begin(), output::reconfiguration_phases.end()}, stops);
}

output::Plot time_plot(const study::ScenarioInfo& about, const study::Comparison& comparison) {
  output::StackedBars chart{"time", about.name + ": where the time went",
                            "share of the elapsed time that was not useful (%)"};
  for (std::size_t phase = 1; phase < phase_count; ++phase) chart.phases.push_back(static_cast<Phase>(phase));
  for (const study::PolicyRuns& policy : comparison.policies) {
    if (policy.runs.empty()) continue;
    output::Bar bar{policy.name};
    bar.note =
        fmt::format("goodput {:.2f}%{}", 100 * policy.goodput(), policy.start->lossy ? " (lossy)" : "");
    const double elapsed = std::max(policy.mean("elapsed_s").value, to_seconds(Time{1}).value);
    for (const Phase phase : chart.phases) bar.values.push_back(100 * (policy.mean(phase).value / elapsed));
    chart.bars.push_back(bar);
  }
  return output::to_plot(chart);
}

}  // namespace elsim::run
