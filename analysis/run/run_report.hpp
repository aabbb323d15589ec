#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analysis/output/page.hpp"
#include "analysis/study/comparison.hpp"

namespace elsim::run {

/// Where results go, and what they are to repeat.
struct ReportTarget {
  std::filesystem::path folder;
  output::PlotFormat format = output::PlotFormat::svg;
  std::vector<std::string> warnings;
};

/// Writes the documents, the plots and report.html, and returns a warning if there is one.
std::optional<std::string> write_run(const ReportTarget& target, const study::ScenarioInfo& about,
                                     const study::Comparison& comparison);

/// A line for each reconfiguration of each policy's first run.
void add_recoveries(output::ReportPage& page, const study::Comparison& comparison);

}  // namespace elsim::run
