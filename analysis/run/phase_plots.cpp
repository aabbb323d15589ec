// Builds the bar charts of time by phase: for each reconfiguration of the first run, and for whole runs.

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "analysis/output/stacked_bars.hpp"
#include "analysis/output/words.hpp"
#include "analysis/run/run_report.hpp"

namespace elsim::run {
namespace {

constexpr std::size_t most_rows = 72;

/// The bars that show what one incident cost each policy, in seconds.
struct Group {
  std::string heading;
  std::vector<output::Bar> bars;
  Seconds longest;
};

/// Returns the groups by the time of their incident.
std::map<double, Group> groups_of(const study::Comparison& comparison) {
  std::map<double, Group> by_time;
  for (const study::PolicyRuns& policy : comparison.policies) {
    if (policy.run_log == nullptr) continue;
    for (const study::RunLog::Stop& stop : policy.run_log->stops) {
      output::Bar bar{policy.name};
      Seconds total;
      for (const Phase phase : output::reconfiguration_phases) {
        bar.values.push_back(stop.seconds_in(phase));
        total += {bar.values.back()};
      }
      bar.note = to_text(total) +
                 (stop.source.empty() ? ", unfinished"
                                      : fmt::format(", {} from {}", to_text(Bytes{stop.bytes}), stop.source));
      Group& group = by_time[stop.trigger.at_s];
      group.heading = fmt::format("{}: {}", to_text(Seconds{stop.trigger.at_s}), stop.trigger.text);
      group.longest = std::max(group.longest, total);
      group.bars.push_back(bar);
    }
  }
  return by_time;
}

}  // namespace

output::Plot reconfiguration_plot(const study::ScenarioInfo& about, const study::Comparison& comparison) {
  std::map<double, Group> groups = groups_of(comparison);
  const std::size_t all = groups.size();
  const std::size_t most_groups = std::max<std::size_t>(most_rows / (comparison.policies.size() + 1), 1);
  while (groups.size() > most_groups) groups.erase(std::prev(groups.end()));

  std::string title = about.name + ": the cost of each reconfiguration";
  if (all == 0) title = about.name + ": the job was never reconfigured";
  if (groups.size() < all) title += fmt::format(" (the first {} of {} incidents)", groups.size(), all);
  Seconds longest;
  for (const auto& [_, group] : groups) longest = std::max(longest, group.longest);
  const output::TimeUnit unit = output::unit_for(longest);

  output::StackedBars chart{"reconfigurations",
                            title,
                            fmt::format("time ({})", unit.name),
                            {output::reconfiguration_phases.begin(), output::reconfiguration_phases.end()}};
  for (const auto& [_, group] : groups) {
    chart.bars.push_back({group.heading});
    for (output::Bar bar : group.bars) {
      for (double& value : bar.values) value /= unit.size.value;
      chart.bars.push_back(bar);
    }
  }
  return output::to_plot(chart);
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
