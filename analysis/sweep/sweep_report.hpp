#pragma once

#include "analysis/run/run_report.hpp"
#include "analysis/sweep/sweep.hpp"

namespace elsim::sweep {

std::string sweep_json(const Sweep& sweep, const std::vector<study::Comparison>& comparisons);
/// Which runs it has made.
std::string shard_json(const Sweep& sweep);
/// The same for each point of the sweep or its shard, with the varied keys in front.
std::string runs_csv(const Sweep& sweep, const study::Records& records);

std::string sweep_heading(const Sweep& sweep, const std::vector<study::Comparison>& comparisons);
/// A row for each point, and a column for each policy.
std::vector<output::TableRow> sweep_rows(const Sweep& sweep,
                                         const std::vector<study::Comparison>& comparisons,
                                         study::Column column);
std::vector<std::string> sweep_notes(const Sweep& sweep, const std::vector<study::Comparison>& comparisons);
std::string sweep_tables(const Sweep& sweep, const std::vector<study::Comparison>& comparisons);

/// Writes the documents, the plots and report.html, and returns a warning if there is one.
std::optional<std::string> write_sweep(const run::ReportTarget& target, const Sweep& sweep,
                                       const study::Records& records);

}  // namespace elsim::sweep
