#pragma once

#include <string>
#include <vector>

#include "analysis/sweep/sweep.hpp"
#include "analysis/tables/table.hpp"

namespace elsim {

// The parts that the terminal and the report have in common.

/// The job, the runs, and the reference step.
std::vector<std::string> run_heading(const About& about, const Comparison& comparison);
/// Goodput, and where the rest of the time went.
std::vector<TableRow> time_rows(const About& about, const Comparison& comparison);
/// The difference from the best, finish times, cost and fallbacks.
std::vector<TableRow> decision_rows(const About& about, const Comparison& comparison);
/// On policies that are infeasible, stalled or lossy.
std::vector<std::string> policy_notes(const Comparison& comparison);
std::string run_tables(const About& about, const Comparison& comparison);

std::string sweep_heading(const Sweep& sweep, const std::vector<Comparison>& comparisons);
/// A row for each point, and a column for each policy.
std::vector<TableRow> sweep_rows(const Sweep& sweep, const std::vector<Comparison>& comparisons,
                                 Column column);
std::vector<std::string> sweep_notes(const Sweep& sweep, const std::vector<Comparison>& comparisons);
std::string sweep_tables(const Sweep& sweep, const std::vector<Comparison>& comparisons);

/// A row for each incident, and a column for each policy. There are none for random failures, or over 20
/// incidents.
std::vector<TableRow> incident_rows(const Comparison& comparison);
inline constexpr const char* incident_legend =
    "Each incident's stop + the work that it loses (~ is the mean over where it may fall between "
    "checkpoints)";

}  // namespace elsim
