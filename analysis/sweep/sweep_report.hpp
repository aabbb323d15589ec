#pragma once

#include "analysis/run/run_report.hpp"
#include "analysis/sweep/sweep.hpp"

namespace elsim::sweep {

std::string sweep_json(const Sweep& sweep, const study::Comparisons& comparisons);
/// Returns the document of one shard, which lists the runs that it made.
std::string shard_json(const Sweep& sweep);
/// Returns runs.csv for all points of the sweep or shard, with the varied keys as its first columns.
std::string runs_csv(const Sweep& sweep, const study::Records& records);

std::string sweep_heading(const Sweep& sweep, const study::Comparisons& comparisons);
/// Returns a table with a row for each point and a column for each policy.
output::Table sweep_rows(const Sweep& sweep, const study::Comparisons& comparisons, study::Column column);
std::vector<std::string> sweep_notes(const Sweep& sweep, const study::Comparisons& comparisons);
/// Returns each distinct warning once, with the first point at which it applies.
std::vector<std::string> sweep_warnings(const Sweep& sweep, const study::Comparisons& comparisons);
std::string sweep_tables(const Sweep& sweep, const study::Comparisons& comparisons);

/// Writes the result files, the plots and report.html. Returns a warning if a plot could not be drawn.
std::optional<std::string> write_sweep(const run::ReportTarget& target, const Sweep& sweep,
                                       const study::Records& records);

/// The files that `write_sweep` writes, besides the plots.
inline constexpr const char* sweep_files = "report.html, summary.json, runs.csv";

}  // namespace elsim::sweep
