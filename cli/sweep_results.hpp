#pragma once

// What `sweep` and `merge` both print and write.

#include <string>
#include <vector>

#include "analysis/run/run_report.hpp"
#include "analysis/sweep/sweep.hpp"
#include "cli/command.hpp"

namespace elsim::cli {

/// Each once, with the first point that it holds for.
std::vector<std::string> sweep_warnings(const sweep::Sweep& sweep,
                                        const std::vector<study::Comparison>& comparisons);
std::string sweep_result(const Arguments& arguments, const sweep::Sweep& sweep,
                         const std::vector<study::Comparison>& comparisons);
void write_sweep_files(const Console& console, const run::ReportTarget& target, const sweep::Sweep& sweep,
                       const study::Records& records);

}  // namespace elsim::cli
