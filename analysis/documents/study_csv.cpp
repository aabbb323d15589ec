#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/documents/csv_cell.hpp"
#include "analysis/documents/study_documents.hpp"

namespace elsim {
namespace {

std::string runs_header() {
  return fmt::format("policy,run,infeasible,stalled,lossy,{}\n", fmt::join(column_names(), ","));
}

/// A policy that cannot start keeps its rows, with no figures, so that every point has the same.
void add_run_rows(std::string& text, const std::string& front, const Comparison& comparison, int first) {
  for (const Series& policy : comparison.policies) {
    const std::string name = csv_cell(policy.name);
    for (int run = 0; run < comparison.runs; ++run) {
      const RunRecord* record = policy.runs.empty() ? nullptr : policy.runs[run];
      text += fmt::format("{}{},{},{},{},{}", front, name, first + run, record == nullptr,
                          record != nullptr && !record->stalled.empty(), policy.opening->lossy);
      for (std::size_t index = 0; index < Column::count; ++index) {
        const double figure = record != nullptr ? record->figures[index] : no_figure;
        text += std::isnan(figure) ? "," : fmt::format(",{}", figure);
      }
      text += '\n';
    }
  }
}

}  // namespace

std::string events_csv(const Comparison& comparison) {
  std::string text = "policy,time_s,event,step,nodes,source,bytes,detail\n";
  for (const Series& policy : comparison.policies) {
    if (policy.story == nullptr) continue;
    for (const std::string& row : policy.story->events)
      text += fmt::format("{},{}\n", csv_cell(policy.name), row);
  }
  return text;
}

std::string runs_csv(const Comparison& comparison) {
  std::string text = runs_header();
  add_run_rows(text, "", comparison, 0);
  return text;
}

std::string runs_csv(const Sweep& sweep, const Records& records) {
  std::string text;
  for (const Dimension& dimension : sweep.dimensions) text += csv_cell(dimension.key) + ',';
  text += runs_header();
  for (const RunRange& range : sweep.ranges) {
    std::string front;
    for (const std::string& value : sweep.values_at(range.point)) front += csv_cell(value) + ',';
    add_run_rows(text, front, compare(sweep.points[range.point], records, range.end, range.first),
                 range.first);
  }
  return text;
}

}  // namespace elsim
