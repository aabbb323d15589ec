#pragma once

#include "analysis/run/run_report.hpp"
#include "analysis/sweep/sweep.hpp"

namespace elsim::sweep {

std::string sweep_json(const Sweep& sweep, const std::vector<study::Comparison>& comparisons);
/// Returns the document of one shard, which lists the runs that it made.
std::string shard_json(const Sweep& sweep);
/// Returns runs.csv for all points of the sweep or shard, with the varied keys as its first columns.
std::string runs_csv(const Sweep& sweep, const study::Records& records);

std::string sweep_heading(const Sweep& sweep, const std::vector<study::Comparison>& comparisons);
/// Returns a table with a row for each point and a column for each policy.
std::vector<output::TableRow> sweep_rows(const Sweep& sweep,
                                         const std::vector<study::Comparison>& comparisons,
                                         study::Column column);
std::vector<std::string> sweep_notes(const Sweep& sweep, const std::vector<study::Comparison>& comparisons);
std::string sweep_tables(const Sweep& sweep, const std::vector<study::Comparison>& comparisons);

/// Writes the result files, the plots and report.html. Returns a warning if a plot could not be drawn.
std::optional<std::string> write_sweep(const run::ReportTarget& target, const Sweep& sweep,
                                       const study::Records& records);

}  // namespace elsim::sweep
