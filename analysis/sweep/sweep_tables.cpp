// Builds the tables and notes of `elsim sweep`, for the terminal and the HTML report.

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "analysis/output/words.hpp"
#include "analysis/run/run_report.hpp"
#include "analysis/study/collect.hpp"
#include "analysis/study/verdict.hpp"
#include "analysis/sweep/sweep_report.hpp"

namespace elsim::sweep {
namespace {

constexpr std::size_t most_printed_points = 60;

std::string sweep_cell(const study::Comparison& comparison, const std::string& name, study::Column column) {
  const auto policy = std::ranges::find(comparison.policies, name, &study::PolicyRuns::name);
  if (policy == comparison.policies.end()) return "-";
  if (policy->runs.empty()) return "infeasible";
  return (policy->stalled() ? "stalled at " : "") + to_text(column, policy->mean(column));
}

}  // namespace

std::string sweep_heading(const Sweep& sweep, const study::Comparisons& comparisons) {
  const auto [fewest, most] = std::ranges::minmax_element(comparisons, {}, &study::Comparison::runs);
  const std::string points = output::counted(static_cast<double>(comparisons.size()), "point");
  std::string start = fmt::format("{}, the first being {}", points, sweep.about.job);
  if (most->runs == 1) return start;
  return fmt::format("{}; means of {}{} runs, with 95% intervals", start,
                     fewest->runs < most->runs ? fmt::format("{} to ", fewest->runs) : "", most->runs);
}

output::Table sweep_rows(const Sweep& sweep, const study::Comparisons& comparisons, study::Column column) {
  const std::vector<std::string> names = sweep.policy_names();
  const bool judged = column->unit == study::Unit::share && names.size() > 1;
  output::Table rows{study::collect(sweep.dimensions, &Dimension::key)};
  rows.front().insert(rows.front().end(), names.begin(), names.end());
  if (judged) rows.front().emplace_back("winner");
  for (std::size_t point = 0; point < comparisons.size(); ++point) {
    output::TableRow& row = rows.emplace_back(sweep.values_at(point));
    for (const std::string& name : names) row.push_back(sweep_cell(comparisons[point], name, column));
    if (!judged) continue;
    const study::Verdict verdict = study::verdict_of(comparisons[point]);
    row.push_back(verdict.winner().value_or(verdict.has_leader() ? "tie" : "-"));
  }
  return rows;
}

std::vector<std::string> sweep_notes(const Sweep& sweep, const study::Comparisons& comparisons) {
  std::vector<std::string> notes;
  for (const std::string& name : sweep.policy_names()) {
    // Report only the first point at which the policy has notes.
    for (std::size_t point = 0; point < comparisons.size(); ++point) {
      study::Comparison alone = comparisons[point];
      std::erase_if(alone.policies, [&](const study::PolicyRuns& policy) { return policy.name != name; });
      const std::vector<std::string> own = run::policy_notes(alone);
      for (const std::string& note : own)
        notes.push_back(fmt::format("At {}, {}", sweep.name_of(point), note));
      if (!own.empty()) break;
    }
  }
  return notes;
}

std::vector<std::string> sweep_warnings(const Sweep& sweep, const study::Comparisons& comparisons) {
  std::vector<std::string> all;
  std::set<std::string> seen;
  for (std::size_t point = 0; point < comparisons.size(); ++point) {
    std::vector<std::string> own = study::warnings_of(comparisons[point]);
    if (const auto warning = study::tolerance_warning(comparisons[point], sweep.tolerance))
      own.push_back(*warning);
    for (const std::string& warning : own) {
      if (seen.insert(warning).second)
        all.push_back(fmt::format("{} (first at {})", warning, sweep.name_of(point)));
    }
  }
  return all;
}

std::string sweep_tables(const Sweep& sweep, const study::Comparisons& comparisons) {
  std::string text = fmt::format("{}: {}\n\n", sweep.about.name, sweep_heading(sweep, comparisons));
  for (const study::Column column : sweep.shown_columns()) {
    output::Table rows = sweep_rows(sweep, comparisons, column);
    rows.resize(std::min(rows.size(), most_printed_points + 1));
    text += fmt::format("{}:\n{}", column->name, output::format_table(rows));
    if (comparisons.size() > most_printed_points)
      text +=
          fmt::format("and {} more, in the report and in --json\n", comparisons.size() - most_printed_points);
    text += '\n';
  }
  for (const std::string& note : sweep_notes(sweep, comparisons)) text += note + '\n';
  return fmt::format("{}Verdict: {}.\n", text, sweep_verdict(sweep, comparisons));
}

}  // namespace elsim::sweep
