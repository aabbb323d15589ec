#pragma once

#include <string>
#include <vector>

#include "analysis/output/table.hpp"
#include "analysis/study/comparison.hpp"

namespace elsim::run {

// The parts that the terminal and the report have in common.

/// The job, the runs, and the reference step.
std::vector<std::string> run_heading(const study::ScenarioInfo& about, const study::Comparison& comparison);
/// Goodput, and where the rest of the time went.
std::vector<output::TableRow> time_rows(const study::ScenarioInfo& about,
                                        const study::Comparison& comparison);
/// The difference from the best, finish times, cost and fallbacks.
std::vector<output::TableRow> decision_rows(const study::ScenarioInfo& about,
                                            const study::Comparison& comparison);
/// On policies that are infeasible, stalled or lossy.
std::vector<std::string> policy_notes(const study::Comparison& comparison);
std::string run_tables(const study::ScenarioInfo& about, const study::Comparison& comparison);

/// A row for each incident, and a column for each policy. There are none for random failures, or over 20
/// incidents.
std::vector<output::TableRow> incident_rows(const study::Comparison& comparison);
inline constexpr const char* incident_legend =
    "Each incident's stop + the work that it loses (~ is the mean over where it may fall between "
    "checkpoints)";

}  // namespace elsim::run
