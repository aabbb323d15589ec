#include "analysis/sweep/sweep_report.hpp"

#include <fmt/format.h>

#include "analysis/output/results_folder.hpp"
#include "analysis/sweep/sweep_plots.hpp"

namespace elsim::sweep {

std::optional<std::string> write_sweep(const run::ReportTarget& target, const Sweep& sweep,
                                       const study::Records& records) {
  const std::vector<study::Comparison> comparisons = compare_points(sweep, records);
  output::write_result(target.folder, "summary.json", sweep_json(sweep, comparisons));
  output::write_result(target.folder, "runs.csv", runs_csv(sweep, records));
  const std::vector<output::Plot> plots = sweep_plots(sweep, comparisons);
  std::optional<std::string> warning = output::write_plots(target.folder, plots, target.format);

  output::ReportPage page(sweep.about.name, sweep_verdict(sweep, comparisons), sweep.policy_names());
  page.paragraphs({sweep_heading(sweep, comparisons) + '.'});
  page.warnings(target.warnings);
  for (const study::Column column : sweep.shown_columns()) {
    page.heading(column->name);
    page.table(sweep_rows(sweep, comparisons, column));
  }
  page.paragraphs(sweep_notes(sweep, comparisons));
  page.heading("Plots");
  page.plots(target.folder, plots);
  if (sweep.dimensions.size() > 2)
    page.aside(fmt::format("Maps are drawn for at most {} combinations of the third and later keys.",
                           most_plotted_planes));
  output::write_result(target.folder, "report.html",
                       page.finish(sweep.about.notes, sweep.about.resolved,
                                   "This is the first point: " + sweep.name_of(0) + "."));
  return warning;
}

}  // namespace elsim::sweep
