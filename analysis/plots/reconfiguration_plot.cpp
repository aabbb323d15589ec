#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "analysis/plots/run_plots.hpp"
#include "analysis/plots/stacked_bars.hpp"
#include "analysis/words.hpp"

namespace elsim {
namespace {

constexpr std::size_t most_rows = 72;

/// What one incident cost each policy, in seconds.
struct Group {
  std::string heading;
  std::vector<Bar> bars;
  Seconds longest;
};

std::vector<Group> groups_of(const Comparison& comparison) {
  std::map<double, Group> by_time;
  for (const Series& policy : comparison.policies) {
    if (policy.story == nullptr) continue;
    for (const Story::Stop& stop : policy.story->stops) {
      Bar bar{policy.name};
      Seconds total;
      for (const Phase phase : reconfiguration_phases) {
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

Plot reconfiguration_plot(const About& about, const Comparison& comparison) {
  std::vector<Group> groups = groups_of(comparison);
  const std::size_t all = groups.size();
  groups.resize(std::min(all, std::max<std::size_t>(most_rows / (comparison.policies.size() + 1), 1)));

  std::string title = about.name + ": the cost of each reconfiguration";
  if (all == 0) title = about.name + ": the job was never reconfigured";
  if (groups.size() < all) title += fmt::format(" (the first {} of {} incidents)", groups.size(), all);
  Seconds longest;
  for (const Group& group : groups) longest = std::max(longest, group.longest);
  const TimeUnit unit = unit_for(longest);

  StackedBars chart{"reconfigurations",
                    title,
                    fmt::format("time ({})", unit.name),
                    {reconfiguration_phases.begin(), reconfiguration_phases.end()}};
  for (const Group& group : groups) {
    chart.bars.push_back({group.heading});
    for (Bar bar : group.bars) {
      for (double& value : bar.values) value /= unit.size.value;
      chart.bars.push_back(bar);
    }
  }
  return to_plot(chart);
}

}  // namespace elsim
