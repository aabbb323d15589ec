#include "analysis/advise/advice_results.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/output/results_folder.hpp"
#include "analysis/output/words.hpp"
#include "analysis/study/verdict.hpp"
#include "analysis/sweep/sweep_plots.hpp"
#include "sim/scenario/document.hpp"

namespace elsim::advise {
namespace {

constexpr const char* near_best_heading = "Within 1% of the best, changing one thing at a time";

std::string method_of(const Advice& advice) {
  const std::string tried =
      fmt::format("Tried {} for the most goodput with spares charged",
                  output::counted(static_cast<double>(advice.attempts.size()), "setting"));
  if (!advice.fresh.random) return tried + ". Nothing in the runs below is left to chance.";
  return fmt::format("{}, on up to {} each. Below are {} on fresh seeds, with 95% intervals.", tried,
                     output::counted(advice.search_runs, "run"), output::counted(advice.fresh.runs, "run"));
}

output::Table fresh_rows(const Advice& advice) {
  output::Table rows{{"policy", "spares", "goodput", "spares charged", "points from advised"}};
  for (const study::PolicyRuns& policy : advice.fresh.policies) {
    const std::string spares = std::to_string(advice.spares[rows.size() - 1]);
    if (policy.runs.empty()) {
      rows.push_back({policy.name, spares, "infeasible"});
      continue;
    }
    const study::Mean lead = policy.lead_over(advice.advised(), advice_score);
    rows.push_back({policy.name, spares, to_text("goodput", policy.mean("goodput")),
                    to_text(advice_score, policy.mean(advice_score)),
                    rows.size() == 1 ? "-" : study::lead_text(advice.fresh, lead)});
  }
  return rows;
}

/// Lists the near-best values, with neighbours joined into ranges: "auto, 4 steps to 64 steps".
std::string range_text(const AdviceLine& line) {
  const auto near = [&](std::size_t i) { return std::ranges::count(line.near_best, i) > 0; };
  std::vector<std::string> parts;
  for (std::size_t first = 0, last = 0; first < line.values.size(); first = ++last) {
    if (!near(first)) continue;
    while (line.is_ordered() && line.values[first] != "auto" && near(last + 1)) ++last;
    parts.push_back(line.values[first] + (last > first ? " to " + line.values[last] : ""));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string side_text(const Sensitivity::Side& side) {
  return fmt::format("{} at {}{}",
                     side.gain ? study::points_text(*side.gain) : to_text(advice_score, side.score),
                     side.value, side.overtaken_by ? " (where " + *side.overtaken_by + " is better)" : "");
}

std::string most_sensitive(const Advice& advice) {
  if (advice.sensitivities.empty() || advice.sensitivities.front().swing == 0)
    return "Halving or doubling the scenario's rates, times and bandwidths changes nothing.";
  const Sensitivity& most = advice.sensitivities.front();
  return fmt::format("Most sensitive to {} ({}): {} is {} and {}.", most.key, most.stated,
                     advice.has_baseline ? "the gain in points" : "the result", side_text(most.sides[0]),
                     side_text(most.sides[1]));
}

std::string candidates_csv(const Advice& advice) {
  // The scores keep their columns, which are before those of the optional parameters.
  const auto line = [](std::vector<std::string> cells, const std::string& scores) {
    for (std::string& cell : cells) cell = output::csv_cell(cell);
    cells.insert(cells.end() - optional_parameters.size(), scores);
    return fmt::format("{}\n", fmt::join(cells, ","));
  };
  std::string text =
      line({parameter_names.begin(), parameter_names.end()}, "runs,paid_goodput,paid_goodput_margin95");
  for (const auto& [setting, runs, score] : advice.attempts)
    text += line(
        {setting.values.begin(), setting.values.end()},
        fmt::format("{},{},{}", runs, score.value, score.margin ? fmt::format("{}", *score.margin) : ""));
  return text;
}

void add_evidence(output::ReportPage& page, const Advice& advice) {
  page.heading("Evidence");
  page.paragraphs({method_of(advice)});
  page.table(fresh_rows(advice));
  page.paragraphs(run::policy_notes(advice.fresh));
  page.heading(near_best_heading);
  for (const AdviceLine& line : advice.lines) page.paragraphs({line.key + ": " + range_text(line)});
  page.heading("Assumptions");
  page.paragraphs({most_sensitive(advice)});
  output::Table rows{{"key", "stated", "halved", "doubled"}};
  for (const Sensitivity& each : advice.sensitivities)
    rows.push_back({each.key, each.stated, side_text(each.sides[0]), side_text(each.sides[1])});
  page.table(rows);
}

std::vector<output::Plot> advice_plots(const study::ScenarioInfo& about, const Advice& advice) {
  std::vector plots{run::differences_plot(about, advice.fresh, advice.advised(), advice_score)};
  for (const AdviceLine& line : advice.lines) {
    if (!line.is_ordered()) continue;
    // `auto` is left out, because it has no position on a numeric axis.
    const std::ptrdiff_t first = line.values.front() == "auto" ? 1 : 0;
    const sweep::PolicyCurve curve{"advised", 0, {line.scores.begin() + first, line.scores.end()}};
    if (curve.result_count() < 2) continue;
    plots.push_back(sweep::curves_plot(
        {"advice-" + line.key, fmt::format("{}: the advised setting by {}", about.name, line.key)},
        {line.key, {line.values.begin() + first, line.values.end()}}, advice_score, {curve}));
  }
  plots.push_back(run::time_plot(about, advice.fresh));
  return plots;
}

}  // namespace

std::string advice_tables(const study::ScenarioInfo& about, const Advice& advice) {
  std::string text = fmt::format("{}: {}\n{}\n\n{}\n", about.name, about.job, method_of(advice),
                                 output::format_table(fresh_rows(advice)));
  for (const std::string& note : run::policy_notes(advice.fresh)) text += note + '\n';
  text += fmt::format("{}:\n", near_best_heading);
  for (const AdviceLine& line : advice.lines) text += fmt::format("  {:23}{}\n", line.key, range_text(line));
  return fmt::format("{}{}\n\nVerdict: {}.\n\n{}", text, most_sensitive(advice), advice.verdict(),
                     advice.yaml());
}

std::optional<std::string> write_advice(const run::ReportTarget& target, const study::ScenarioInfo& about,
                                        const Advice& advice) {
  target.write("summary.json", advice_json(about, advice));
  target.write("advised.yaml",
               scenario::yaml_text(scenario::parse_yaml(advice.scenario.resolved, "the advised scenario")));
  target.write("candidates.csv", candidates_csv(advice));
  target.write("runs.csv", run::runs_csv(advice.fresh));
  const std::vector<output::Plot> plots = advice_plots(about, advice);
  std::optional<std::string> warning = output::write_plots(target.folder, plots, target.format);

  output::ReportPage page(about.name, advice.verdict(), study::names_in(advice.fresh));
  page.paragraphs({about.job + '.'});
  page.warnings(target.warnings);
  page.code(advice.yaml());
  add_evidence(page, advice);
  page.plots(target.folder, plots);
  run::add_recoveries(page, advice.fresh);
  target.write("report.html", page.finish(advice.scenario.notes, advice.scenario.resolved,
                                          "It has the advice in it, as advised.yaml does."));
  return warning;
}

}  // namespace elsim::advise
