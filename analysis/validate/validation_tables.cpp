// Builds the terminal output of `elsim validate`.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/output/table.hpp"
#include "analysis/validate/validation.hpp"

namespace elsim::validate {
namespace {

output::TableRow error_row(const std::string& name, const ErrorSummary& errors) {
  output::TableRow row{name, std::to_string(errors.count), fmt::format("{:.1f}%", 100 * errors.mean),
                       fmt::format("{:+.1f}%", 100 * errors.bias),
                       fmt::format("{:+.1f}%", 100 * errors.worst)};
  if (errors.held_out) row.push_back(fmt::format("{:.1f}%", 100 * *errors.held_out));
  return row;
}

std::string section_table(const std::string& title, const ValidationSection& section,
                          const std::vector<ErrorSummary>& groups = {}) {
  if (section.predictions.empty()) return "";
  std::vector<output::TableRow> rows{{title, "figures", "mean error", "bias", "worst"}};
  if (section.all.held_out) rows.front().emplace_back("left out of the fit");
  for (const ErrorSummary& source : section.sources) rows.push_back(error_row(source.source, source));
  for (const ErrorSummary& group : groups) rows.push_back(error_row(group.source, group));
  if (section.sources.size() > 1) rows.push_back(error_row("all", section.all));
  return output::format_table(rows) + "\n";
}

std::string step_remarks(const Validation& validation) {
  std::string text;
  if (const std::optional<CalibratedErrors>& errors = validation.calibrated) {
    text = fmt::format(
        "After calibrating on three runs, a site's other runs are off by {:.1f}% ({:.1f}% with one "
        "factor).\n",
        100 * errors->all_factors, 100 * errors->one_factor);
  }
  if (!validation.said_not_to_fit.empty())
    text += fmt::format("elsim says that these runs do not fit in memory:\n  {}\n",
                        fmt::join(validation.said_not_to_fit, "\n  "));
  return text.empty() ? "" : text + '\n';
}

std::string factors_table(const std::optional<RecoveryValidation>& validation) {
  if (!validation) return "";
  std::vector<output::TableRow> rows{
      {"recoveries, measured", "figures", "median factor", "worst", "left out of the fit"}};
  std::vector<RecoveryValidation::Summary> summaries = validation->sources;
  summaries.push_back(validation->all);
  for (const auto& [source, count, median, worst, held_out] : summaries) {
    rows.push_back({source, std::to_string(count), fmt::format("{:.2f}", median),
                    fmt::format("{:.1f}", worst), fmt::format("{:.2f}", held_out)});
  }
  return output::format_table(rows) + "\n";
}

std::string recovery_table(const std::vector<RecoveryCheck>& checks) {
  std::vector<output::TableRow> rows{{"recovery", "expected", "elsim", "error", "allowed"}};
  for (std::string group; const RecoveryCheck& check : checks) {
    if (std::exchange(group, check.group) != check.group) rows.push_back({group});
    rows.push_back({"  " + check.name, fmt::format("{:.4g}", check.expected),
                    fmt::format("{:.4g}", check.simulated), fmt::format("{:+.1f}%", 100 * check.error()),
                    check.tolerance ? fmt::format("{:g}%", 100 * *check.tolerance) : "-"});
  }
  return checks.empty() ? "" : output::format_table(rows) + "\n";
}

}  // namespace

std::string validation_tables(const Validation& validation) {
  std::string text = section_table("step time", validation.step_time, validation.groups) +
                     step_remarks(validation) + section_table("memory, measured", validation.memory) +
                     section_table("memory, formulas", validation.memory_formulas) +
                     factors_table(validation.measured_recoveries) + recovery_table(validation.recovery);
  text.pop_back();
  return text;
}

}  // namespace elsim::validate
