#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/output/plot.hpp"
#include "sim/faults/faults.hpp"
#include "sim/scenario/trace/trace_file.hpp"

namespace elsim::trace {

/// What a trace says of its cluster.
struct TraceReport {
  struct Level {
    Time at{};
    int nodes_up = 0;
  };

  scenario::TraceFile file;
  std::vector<Time> failures;          // in order
  std::vector<Level> levels;           // at the start, and after each change
  std::map<int, std::int64_t> bursts;  // how many there are of each size, from 1
  std::int64_t close_failures = 0;     // that come within a burst's length of another
  std::vector<Time> repairs;           // of the failures that it sees end, shortest first
  Seconds time_up;                     // summed over the nodes
  std::vector<faults::Fault> fit;      // lone failures, then bursts; of those that there are

  const faults::FailureTrace& trace() const { return file.trace; }
  double failure_count() const { return static_cast<double>(failures.size()); }
  double per_1000_node_days() const;
  double availability() const { return time_up / to_seconds(trace().span) / trace().nodes; }
  int fewest_up() const;
  int most_up() const;
  /// Lone failures and bursts.
  std::int64_t interruptions() const;
  std::int64_t lone_failures() const { return bursts.contains(1) ? bursts.at(1) : 0; }
  // These two need a repair.
  Seconds repair_quantile(double share) const;
  Seconds mean_repair() const;
};

TraceReport report_trace(scenario::TraceFile file);

/// Faults that give the trace's rate, bursts and availability on a cluster of any size.
std::vector<faults::Fault> fit_faults(const TraceReport& report);

/// The fit as the `failures` of a scenario. There must be one.
std::string fitted_yaml(const TraceReport& report);
std::string trace_tables(const TraceReport& report);
std::string trace_json(const TraceReport& report);
std::vector<output::Plot> trace_plots(const TraceReport& report);

}  // namespace elsim::trace
