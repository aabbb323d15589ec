#pragma once

#include <optional>
#include <string>

#include "analysis/advise/advice.hpp"
#include "analysis/run/run_report.hpp"

namespace elsim::advise {

// `about` is the scenario as it was given.

std::string advice_tables(const study::ScenarioInfo& about, const Advice& advice);
std::vector<output::Plot> advice_plots(const study::ScenarioInfo& about, const Advice& advice);
std::string advice_json(const study::ScenarioInfo& about, const Advice& advice);
/// Writes the documents, the plots and report.html, and returns a warning if there is one.
std::optional<std::string> write_advice(const run::ReportTarget& target, const study::ScenarioInfo& about,
                                        const Advice& advice);

}  // namespace elsim::advise
