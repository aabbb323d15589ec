#include "analysis/run/run_report.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/output/words.hpp"
#include "analysis/study/hinges.hpp"
#include "analysis/study/verdict.hpp"

namespace elsim::run {
namespace {

constexpr std::size_t most_explained = 1000;
constexpr std::size_t most_unfolded = 50;

std::vector<output::Plot> plots_of_run(const study::ScenarioInfo& about,
                                       const study::Comparison& comparison) {
  std::vector<output::Plot> plots;
  const study::PolicyRuns* best = study::verdict_of(comparison).best;
  if (best != nullptr && comparison.runs > 1) {
    if (comparison.policies.size() > 1 && !study::uncertain_keys(comparison).empty())
      plots.push_back(hinge_plot(about, comparison, *best));
    if (comparison.policies.size() > 1)
      plots.push_back(differences_plot(about, comparison, *best, "goodput"));
    if (!about.timed) plots.push_back(finish_plot(about, comparison));
  }
  plots.insert(plots.end(), {time_plot(about, comparison), progress_plot(about, comparison)});
  std::ranges::copy(reconfiguration_plots(about, comparison), std::back_inserter(plots));
  plots.push_back(recovery_timeline_plot(about, comparison));
  return plots;
}

}  // namespace

void add_recoveries(output::ReportPage& page, const study::Comparison& comparison) {
  std::size_t all = 0;
  for (const study::PolicyRuns& policy : comparison.policies)
    all += policy.run_log != nullptr ? policy.run_log->stops.size() : 0;
  page.heading(comparison.runs > 1 ? "Recoveries and resizes of the first run" : "Recoveries and resizes");
  if (all == 0) page.paragraphs({"There were none."});
  for (const study::PolicyRuns& policy : comparison.policies) {
    if (policy.run_log == nullptr || policy.run_log->stops.empty()) continue;
    const std::vector<study::RunLog::Stop>& stops = policy.run_log->stops;
    std::vector<std::pair<std::string, std::string>> lines;
    for (const study::RunLog::Stop& stop : std::span(stops).first(std::min(stops.size(), most_explained)))
      lines.emplace_back(fmt::format("At {}, {}.", to_text(Seconds{stop.at_s}), stop.trigger.text),
                         stop.explanation);
    std::string remark = "stopped " + output::counted(static_cast<double>(stops.size()), "time");
    if (stops.size() > lines.size())
      remark += fmt::format("; these are the first {}, and summary.json has all", lines.size());
    page.folded_list(policy.name, remark, lines, all <= most_unfolded);
  }
}

std::optional<std::string> write_run(const ReportTarget& target, const study::ScenarioInfo& about,
                                     const study::Comparison& comparison) {
  target.write("summary.json", [&](std::ostream& out) { write_summary(out, about, comparison); });
  target.write("runs.csv", runs_csv(comparison));
  target.write("events.csv", [&](std::ostream& out) { write_events(out, comparison); });
  target.write("decisions.jsonl", [&](std::ostream& out) { write_decisions(out, comparison); });
  const std::vector<output::Plot> plots = plots_of_run(about, comparison);
  std::optional<std::string> warning = output::write_plots(target.folder, plots, target.format);

  output::ReportPage page(about.name, study::verdict_of(comparison).text, study::names_in(comparison));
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
  if (const output::Table incidents = incident_rows(comparison); !incidents.empty()) {
    page.heading("What each incident costs");
    page.table(incidents);
    page.aside(fmt::format("{}. Training more slowly on fewer nodes comes on top.", incident_legend));
  }
  page.paragraphs(policy_notes(comparison));
  page.plots(target.folder, plots);
  add_recoveries(page, comparison);
  target.write("report.html", page.finish(about.notes, about.resolved));
  return warning;
}

}  // namespace elsim::run
