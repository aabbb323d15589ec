#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "analysis/output/plot.hpp"
#include "sim/faults/faults.hpp"
#include "sim/scenario/trace/trace_file.hpp"

namespace elsim::trace {

/// The statistics of a failure trace, which `elsim trace` prints.
struct TraceReport {
  struct Level {
    Time at{};
    int nodes_up = 0;
  };

  scenario::TraceFile file;
  std::vector<Time> failures;          // times of the failures, in order
  std::vector<Level> levels;           // nodes up at the start and after each change
  std::map<int, std::int64_t> bursts;  // number of bursts of each size; size 1 is a lone failure
  std::int64_t interruptions = 0;      // lone failures plus bursts
  std::int64_t close_failures = 0;     // failures within `burst_length` of another
  std::vector<Time> repairs;           // durations of the completed repairs, shortest first
  Seconds time_up;                     // total uptime of all nodes
  std::vector<faults::Fault> fit;      // the fit for lone failures and then for bursts, if any

  const faults::FailureTrace& trace() const { return file.trace; }
  double failure_count() const { return static_cast<double>(failures.size()); }
  double per_1000_node_days() const;
  double availability() const { return time_up / to_seconds(trace().span) / trace().nodes; }
  int fewest_up() const { return std::ranges::min(levels, {}, &Level::nodes_up).nodes_up; }
  int most_up() const { return std::ranges::max(levels, {}, &Level::nodes_up).nodes_up; }
  std::int64_t lone_failures() const { return bursts.contains(1) ? bursts.at(1) : 0; }
  // These two functions require `repairs` not to be empty.
  Seconds repair_quantile(double share) const;
  Seconds mean_repair() const;
};

TraceReport report_trace(scenario::TraceFile file);

/// Returns fault models that reproduce the trace's rate, bursts and availability on a cluster of any size.
std::vector<faults::Fault> fit_faults(const TraceReport& report);

std::string trace_tables(const TraceReport& report);
std::string trace_json(const TraceReport& report);
std::vector<output::Plot> trace_plots(const TraceReport& report);

}  // namespace elsim::trace
