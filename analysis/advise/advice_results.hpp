#pragma once

#include <optional>
#include <string>

#include "analysis/advise/advice.hpp"
#include "analysis/run/run_report.hpp"

namespace elsim::advise {

// The output of `elsim advise`. In these functions, `about` describes the user's original scenario.

std::string advice_tables(const study::ScenarioInfo& about, const Advice& advice);

std::string advice_json(const study::ScenarioInfo& about, const Advice& advice);
/// Writes the result files, the plots and report.html. Returns a warning if a plot could not be drawn.
std::optional<std::string> write_advice(const run::ReportTarget& target, const study::ScenarioInfo& about,
                                        const Advice& advice);

}  // namespace elsim::advise
