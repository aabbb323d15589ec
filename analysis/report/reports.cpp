#include "analysis/report/reports.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/documents/study_documents.hpp"
#include "analysis/plots/run_plots.hpp"
#include "analysis/plots/sweep_plots.hpp"
#include "analysis/results_folder.hpp"
#include "analysis/tables/study_tables.hpp"
#include "analysis/verdict.hpp"
#include "analysis/words.hpp"

namespace elsim {
namespace {

constexpr std::size_t most_explained = 1000;
constexpr std::size_t most_unfolded = 50;

std::vector<Plot> plots_of_run(const About& about, const Comparison& comparison) {
  std::vector<Plot> plots;
  const Series* best = judge(comparison).best;
  if (best != nullptr && comparison.runs > 1) {
    if (comparison.policies.size() > 1)
      plots.push_back(differences_plot(about, comparison, *best, Figure::goodput));
    if (!about.timed) plots.push_back(finish_plot(about, comparison));
  }
  plots.insert(plots.end(), {time_plot(about, comparison), progress_plot(about, comparison),
                             reconfiguration_plot(about, comparison)});
  return plots;
}

}  // namespace

void add_recoveries(ReportPage& page, const Comparison& comparison) {
  std::size_t all = 0;
  for (const Series& policy : comparison.policies)
    all += policy.story != nullptr ? policy.story->stops.size() : 0;
  page.heading(comparison.runs > 1 ? "Recoveries and resizes of the first run" : "Recoveries and resizes");
  if (all == 0) page.paragraphs({"There were none."});
  for (const Series& policy : comparison.policies) {
    if (policy.story == nullptr || policy.story->stops.empty()) continue;
    const std::vector<Story::Stop>& stops = policy.story->stops;
    std::vector<std::pair<std::string, std::string>> lines;
    for (const Story::Stop& stop : std::span(stops).first(std::min(stops.size(), most_explained)))
      lines.emplace_back(fmt::format("At {}, {}.", to_text(Seconds{stop.at_s}), stop.trigger.text),
                         stop.explanation);
    std::string remark = "stopped " + counted(static_cast<double>(stops.size()), "time");
    if (stops.size() > lines.size())
      remark += fmt::format("; these are the first {}, and summary.json has all", lines.size());
    page.folded_list(policy.name, remark, lines, all <= most_unfolded);
  }
}

std::optional<std::string> write_run(const ReportTarget& target, const About& about,
                                     const Comparison& comparison) {
  write_result(target.folder, "summary.json", summary_json(about, comparison));
  write_result(target.folder, "runs.csv", runs_csv(comparison));
  write_result(target.folder, "events.csv", events_csv(comparison));
  const std::vector<Plot> plots = plots_of_run(about, comparison);
  std::optional<std::string> warning = write_plots(target.folder, plots, target.format);

  ReportPage page(about.name, judge(comparison).text, names_in(comparison));
  std::vector<std::string> heading = run_heading(about, comparison);
  heading.front() += '.';
  page.paragraphs(heading);
  page.warnings(target.warnings);
  page.heading("Policies");
  page.table(time_rows(about, comparison));
  page.aside(
      "Goodput is the time that the kept steps would take unprotected and undisturbed, over the elapsed "
      "time. The other times are where the rest went.");
  page.table(decision_rows(about, comparison));
  page.aside(
      "All policies meet the same failures, so they are compared run by run; a tie is a difference whose "
      "interval includes 0. "
      "Cost charges spare and idle GPUs too. A recovery fell back if live memory was not enough.");
  if (const std::vector<TableRow> incidents = incident_rows(comparison); !incidents.empty()) {
    page.heading("What each incident costs");
    page.table(incidents);
    page.aside(fmt::format("{}. Training more slowly on fewer nodes comes on top.", incident_legend));
  }
  page.paragraphs(policy_notes(comparison));
  page.heading("Plots");
  page.plots(target.folder, plots);
  add_recoveries(page, comparison);
  write_result(target.folder, "report.html", page.finish(about));
  return warning;
}

std::optional<std::string> write_sweep(const ReportTarget& target, const Sweep& sweep,
                                       const Records& records) {
  const std::vector<Comparison> comparisons = compare_points(sweep, records);
  write_result(target.folder, "summary.json", sweep_json(sweep, comparisons));
  write_result(target.folder, "runs.csv", runs_csv(sweep, records));
  const std::vector<Plot> plots = sweep_plots(sweep, comparisons);
  std::optional<std::string> warning = write_plots(target.folder, plots, target.format);

  ReportPage page(sweep.about.name, sweep_verdict(sweep, comparisons), sweep.policy_names());
  page.paragraphs({sweep_heading(sweep, comparisons) + '.'});
  page.warnings(target.warnings);
  for (const Column column : sweep.shown_columns()) {
    page.heading(column.name());
    page.table(sweep_rows(sweep, comparisons, column));
  }
  page.paragraphs(sweep_notes(sweep, comparisons));
  page.heading("Plots");
  page.plots(target.folder, plots);
  if (sweep.dimensions.size() > 2)
    page.aside(fmt::format("Maps are drawn for at most {} combinations of the third and later keys.",
                           most_plotted_planes));
  write_result(target.folder, "report.html",
               page.finish(sweep.about, "This is the first point: " + sweep.name_of(0) + "."));
  return warning;
}

}  // namespace elsim
