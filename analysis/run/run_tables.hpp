#pragma once

#include <string>
#include <vector>

#include "analysis/output/table.hpp"
#include "analysis/study/comparison.hpp"

namespace elsim::run {

// The tables and notes of `elsim run`, which the terminal output and the HTML report share.

/// Returns lines that describe the job, the runs, the reference step and the checkpoint intervals.
std::vector<std::string> run_heading(const study::ScenarioInfo& about, const study::Comparison& comparison);
/// Returns the table of goodput and of where the rest of the time went.
std::vector<output::TableRow> time_rows(const study::ScenarioInfo& about,
                                        const study::Comparison& comparison);
/// Returns the table of differences from the best policy, finish times, costs and fallback rates.
std::vector<output::TableRow> decision_rows(const study::ScenarioInfo& about,
                                            const study::Comparison& comparison);
/// Returns notes on policies that are infeasible, stalled or lossy, or that met a failure while unprotected.
std::vector<std::string> policy_notes(const study::Comparison& comparison);
std::string run_tables(const study::ScenarioInfo& about, const study::Comparison& comparison);

/// Returns a table with a row for each incident and a column for each policy. It is empty if failures are
/// random, or if there are no incidents or more than 20.
std::vector<output::TableRow> incident_rows(const study::Comparison& comparison);
inline constexpr const char* incident_legend =
    "Each incident's stop + the work that it loses (~ is the mean over where it may fall between "
    "checkpoints)";

}  // namespace elsim::run
