// Builds the plot of what each reconfiguration of the first run cost.

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "analysis/output/stacked_bars.hpp"
#include "analysis/output/words.hpp"
#include "analysis/run/run_plots.hpp"

namespace elsim::run {
namespace {

constexpr std::size_t most_rows = 72;

/// The bars that show what one incident cost each policy, in seconds.
struct Group {
  std::string heading;
  std::vector<output::Bar> bars;
  Seconds longest;
};

std::vector<Group> groups_of(const study::Comparison& comparison) {
  std::map<double, Group> by_time;
  for (const study::PolicyRuns& policy : comparison.policies) {
    if (policy.run_log == nullptr) continue;
    for (const study::RunLog::Stop& stop : policy.run_log->stops) {
      output::Bar bar{policy.name};
      Seconds total;
      for (const Phase phase : output::reconfiguration_phases) {
        bar.values.push_back(stop.time_s[static_cast<std::size_t>(phase)]);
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
  std::vector<Group> groups;
  groups.reserve(by_time.size());
  for (auto& [_, group] : by_time) groups.push_back(std::move(group));
  return groups;
}

}  // namespace

output::Plot reconfiguration_plot(const study::ScenarioInfo& about, const study::Comparison& comparison) {
  std::vector<Group> groups = groups_of(comparison);
  const std::size_t all = groups.size();
  groups.resize(std::min(all, std::max<std::size_t>(most_rows / (comparison.policies.size() + 1), 1)));

  std::string title = about.name + ": the cost of each reconfiguration";
  if (all == 0) title = about.name + ": the job was never reconfigured";
  if (groups.size() < all) title += fmt::format(" (the first {} of {} incidents)", groups.size(), all);
  Seconds longest;
  for (const Group& group : groups) longest = std::max(longest, group.longest);
  const output::TimeUnit unit = output::unit_for(longest);

  output::StackedBars chart{"reconfigurations",
                            title,
                            fmt::format("time ({})", unit.name),
                            {output::reconfiguration_phases.begin(), output::reconfiguration_phases.end()}};
  for (const Group& group : groups) {
    chart.bars.push_back({group.heading});
    for (output::Bar bar : group.bars) {
      for (double& value : bar.values) value /= unit.size.value;
      chart.bars.push_back(bar);
    }
  }
  return output::to_plot(chart);
}

}  // namespace elsim::run
