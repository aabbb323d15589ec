#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analysis/output/page.hpp"
#include "analysis/study/comparison.hpp"

namespace elsim::run {

/// Where and how to write results, and the warnings to repeat in the report.
struct ReportTarget {
  std::filesystem::path folder;
  output::PlotFormat format = output::PlotFormat::svg;
  std::vector<std::string> warnings;
};

/// Writes the result files, the plots and report.html. Returns a warning if a plot could not be drawn.
std::optional<std::string> write_run(const ReportTarget& target, const study::ScenarioInfo& about,
                                     const study::Comparison& comparison);

/// Adds a line to the page for each reconfiguration of each policy's first run.
void add_recoveries(output::ReportPage& page, const study::Comparison& comparison);

}  // namespace elsim::run
