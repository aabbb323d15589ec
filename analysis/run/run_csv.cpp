// Builds runs.csv and events.csv.

#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/output/table.hpp"
#include "analysis/run/run_report.hpp"
#include "analysis/study/hinges.hpp"

namespace elsim::run {
namespace {

/// Returns a run's cells for the figures and the drawn inputs, which are empty if there is no `record`.
std::string figure_cells(const study::RunRecord* record, const std::vector<std::string>& inputs) {
  std::string text;
  for (std::size_t index = 0; index < study::figures().size(); ++index) {
    const double figure = record != nullptr ? record->figures[index] : study::no_figure;
    text += std::isnan(figure) ? "," : fmt::format(",{}", figure);
  }
  for (const std::string& key : inputs)
    text +=
        record != nullptr && record->draws.contains(key) ? fmt::format(",{}", record->draws.at(key)) : ",";
  return text;
}

}  // namespace

std::string runs_header(const std::vector<std::string>& inputs) {
  std::vector<std::string> names = study::column_names();
  for (const std::string& key : inputs) names.push_back(output::csv_cell(key));
  return fmt::format("policy,run,infeasible,stalled,lossy,{}\n", fmt::join(names, ","));
}

/// A policy that cannot start still gets its rows, with no figures, so that every point has the same rows.
void add_run_rows(std::string& text, const std::string& front, const study::Comparison& comparison, int first,
                  const std::vector<std::string>& inputs) {
  for (const study::PolicyRuns& policy : comparison.policies) {
    const std::string name = output::csv_cell(policy.name);
    for (int run = 0; run < comparison.runs; ++run) {
      // A policy without runs is infeasible, which means that it cannot start.
      const study::RunRecord* record = policy.runs.empty() ? nullptr : policy.runs[run];
      text += fmt::format("{}{},{},{},{},{}", front, name, first + run, record == nullptr,
                          record != nullptr && !record->stalled.empty(), policy.start->lossy);
      text += figure_cells(record, inputs) + '\n';
    }
  }
}

void write_events(std::ostream& out, const study::Comparison& comparison) {
  out << "policy,time_s,event,step,nodes,source,bytes,detail\n";
  for (const study::PolicyRuns& policy : comparison.policies) {
    if (policy.run_log == nullptr) continue;
    const std::string name = output::csv_cell(policy.name);
    for (const std::string& row : policy.run_log->events) out << name << ',' << row << '\n';
  }
}

std::string runs_csv(const study::Comparison& comparison) {
  const std::vector<std::string> inputs = study::uncertain_keys(comparison);
  std::string text = runs_header(inputs);
  add_run_rows(text, "", comparison, 0, inputs);
  return text;
}

}  // namespace elsim::run
