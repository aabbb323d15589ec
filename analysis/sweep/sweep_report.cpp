#include "analysis/sweep/sweep_report.hpp"

#include <fmt/format.h>

#include "analysis/output/results_folder.hpp"
#include "analysis/output/table.hpp"
#include "analysis/sweep/sweep_plots.hpp"

namespace elsim::sweep {
namespace {

output::Json values_json(const Sweep& sweep, std::size_t point) {
  output::Json json;
  const std::vector<std::string> values = sweep.values_at(point);
  for (std::size_t i = 0; i < values.size(); ++i) json[sweep.dimensions[i].key] = values[i];
  return json;
}

}  // namespace

std::optional<std::string> write_sweep(const run::ReportTarget& target, const Sweep& sweep,
                                       const study::Records& records) {
  const study::Comparisons comparisons = compare_points(sweep, records);
  target.write("summary.json", sweep_json(sweep, comparisons));
  target.write("runs.csv", runs_csv(sweep, records));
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
  page.plots(target.folder, plots);
  if (std::ranges::count(sweep.dimensions, false, &Dimension::follows) > 2)
    page.aside(fmt::format("Maps are drawn for at most {} combinations of the third and later keys.",
                           most_plotted_planes));
  target.write("report.html", page.finish(sweep.about.notes, sweep.about.resolved,
                                          "This is the first point: " + sweep.name_of(0) + "."));
  return warning;
}

std::string sweep_json(const Sweep& sweep, const study::Comparisons& comparisons) {
  output::Json body{{"verdict", sweep_verdict(sweep, comparisons)}};
  for (const Dimension& dimension : sweep.dimensions) body["sweep"][dimension.key] = dimension.values;
  for (std::size_t point = 0; point < comparisons.size(); ++point) {
    output::Json json{{"values", values_json(sweep, point)}};
    output::add_members(json, run::comparison_json(comparisons[point]));
    body["points"].push_back(std::move(json));
  }
  return run::study_document(sweep.about, std::move(body));
}

std::string shard_json(const Sweep& sweep) {
  output::Json body{
      {"shard", sweep.shard.index}, {"shards", sweep.shard.count}, {"points", output::Json::array()}};
  for (const study::RunRange& range : sweep.ranges)
    body["points"].push_back({{"values", values_json(sweep, range.point)},
                              {"first_run", range.first},
                              {"runs", range.end - range.first}});
  return run::study_document(sweep.about, body);
}

std::string runs_csv(const Sweep& sweep, const study::Records& records) {
  std::string text;
  for (const Dimension& dimension : sweep.dimensions) text += output::csv_cell(dimension.key) + ',';
  text += run::runs_header();
  for (const study::RunRange& range : sweep.ranges) {
    std::string front;
    for (const std::string& value : sweep.values_at(range.point)) front += output::csv_cell(value) + ',';
    run::add_run_rows(text, front, study::compare(sweep.points[range.point], records, range.end, range.first),
                      range.first);
  }
  return text;
}

}  // namespace elsim::sweep
