#pragma once

// The output that `sweep` and `merge` have in common.

#include <string>
#include <vector>

#include "analysis/run/run_report.hpp"
#include "analysis/sweep/sweep.hpp"
#include "cli/command.hpp"

namespace elsim::cli {

/// Returns each distinct warning once, with the first point at which it applies.
std::vector<std::string> sweep_warnings(const sweep::Sweep& sweep,
                                        const std::vector<study::Comparison>& comparisons);
std::string sweep_result(const Arguments& arguments, const sweep::Sweep& sweep,
                         const std::vector<study::Comparison>& comparisons);
void write_sweep_files(const Console& console, const run::ReportTarget& target, const sweep::Sweep& sweep,
                       const study::Records& records);

}  // namespace elsim::cli
