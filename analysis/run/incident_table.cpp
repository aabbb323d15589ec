// Builds the table of what each incident of a scripted run costs under each policy.

#include <map>

#include <fmt/format.h>

#include "analysis/output/words.hpp"
#include "analysis/run/run_report.hpp"

namespace elsim::run {
namespace {

constexpr std::size_t most_incidents = 20;

struct IncidentCost {
  double stop_s = 0;
  double lost_s = 0;
  bool is_mean = false;  // whether lost work is averaged over where a failure may fall between checkpoints

  void add(const study::RunLog::Stop& stop) {
    for (const Phase phase : output::reconfiguration_phases) {
      if (phase != Phase::lost_work) stop_s += stop.seconds_in(phase);
    }
    is_mean |= stop.mean_lost_work_s >= 0;
    lost_s += stop.mean_lost_work_s >= 0 ? stop.mean_lost_work_s : stop.seconds_in(Phase::lost_work);
  }

  std::string text() const {
    std::string stop = to_text(Seconds{stop_s});
    if (lost_s == 0) return stop;
    const std::string lost = to_text(Seconds{lost_s});
    if (const std::string unit = lost.substr(lost.find(' ')); stop.ends_with(unit))
      stop.resize(stop.size() - unit.size());
    return fmt::format("{} + {}{}", stop, is_mean ? "~" : "", lost);
  }
};

}  // namespace

output::Table incident_rows(const study::Comparison& comparison) {
  if (comparison.random) return {};
  output::TableRow header{"incident"};
  output::TableRow upkeep{"protection, each hour"};
  std::map<std::pair<double, std::string>, std::map<std::string, IncidentCost>> costs;
  for (const study::PolicyRuns& policy : comparison.policies) {
    if (policy.run_log == nullptr) continue;
    header.push_back(policy.name);
    double saves = 0;  // time spent saving for planned changes, which counts towards their incidents
    for (const study::RunLog::Stop& stop : policy.run_log->stops) {
      costs[{stop.trigger.at_s, stop.trigger.text}][policy.name].add(stop);
      saves += stop.seconds_in(Phase::checkpoint);
    }
    const study::RunRecord& run = *policy.runs.front();
    upkeep.push_back(to_text(
        Seconds{(run[Phase::redundancy] + run[Phase::checkpoint] - saves) / run["elapsed_s"] * 3600}));
  }
  if (costs.empty() || costs.size() > most_incidents) return {};

  output::Table rows{header};
  for (const auto& [incident, by_policy] : costs) {
    rows.push_back({fmt::format("{}: {}", to_text(Seconds{incident.first}), incident.second)});
    for (const std::string& name : std::span(header).subspan(1))
      rows.back().push_back(by_policy.contains(name) ? by_policy.at(name).text() : "-");
  }
  rows.push_back(upkeep);
  return rows;
}

}  // namespace elsim::run
