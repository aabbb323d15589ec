// Builds the terminal output of `elsim plan`.

#include <algorithm>

#include <fmt/format.h>

#include "analysis/output/json.hpp"
#include "analysis/output/table.hpp"
#include "analysis/output/words.hpp"
#include "analysis/plan/plan_report.hpp"
#include "sim/scenario/document.hpp"
#include "sim/scenario/sections.hpp"

namespace elsim::plan {
namespace {

std::string cell(double number) { return fmt::format("{:g}", number); }
std::string cell(Recompute recompute) { return scenario::to_text(recompute); }

/// Formats a figure over all stages: "8" if they agree, and otherwise "4-8", or "8-4" if the highest value
/// comes first.
std::string range_over_stages(const Layout& layout, const auto& figure) {
  std::vector<decltype(figure(0))> values;
  for (int stage = 0; stage < std::ssize(layout.stages()); ++stage) values.push_back(figure(stage));
  const auto [least, most] = std::ranges::minmax(values);
  if (least == most) return cell(least);
  const bool falls = std::ranges::find(values, most) < std::ranges::find(values, least);
  return cell(falls ? most : least) + "-" + cell(falls ? least : most);
}

/// Returns the row of one layout, with its cells in the order of the header in `plan_tables`.
output::TableRow rated_row(const Workload& workload, std::string name, const RatedLayout& rated) {
  const Layout& layout = rated.layout;
  return {std::move(name),
          fmt::format("{:.4g} s", rated.step.value),
          fmt::format("{:.1f}%", 100 * rated.mfu),
          cell(layout.gpus()),
          range_over_stages(layout, [&](int i) { return layout.stages()[i].tp; }),
          cell(layout.options.cp),
          std::to_string(layout.stages().size()),
          range_over_stages(layout, [&](int i) { return layout.replicas(i); }),
          cell(layout.ep),
          cell(layout.options.zero),
          cell(layout.micro_batch),
          cell(layout.options.chunks),
          range_over_stages(layout, [&](int i) { return layers_of(*workload.model, layout.stages()[i]); }),
          range_over_stages(layout, [&](int i) { return layout.stages()[i].recompute; }),
          to_text(rated.peak)};
}

}  // namespace

std::string plan_tables(const scenario::Scenario& scenario, const PlanReport& report) {
  const Workload& workload = scenario.job.workload;
  std::string text = fmt::format(
      "{}: {} parameters on {} of {}, {}\n\n", scenario.name, output::count_text(workload.model->params()),
      output::counted(report.nodes, "node"), output::counted(workload.cluster.gpus_per_node, "GPU"),
      output::protection_text(report.policy));
  if (report.reason) return text + fmt::format("Nothing can run: {}.\n", *report.reason);

  std::vector<output::TableRow> rows{{"", "step", "MFU", "GPUs", "tp", "cp", "pp", "dp", "ep", "ZeRO",
                                      "micro-batch", "chunks", "layers", "recompute", "memory"}};
  for (const RatedLayout& rated : report.layouts)
    rows.push_back(rated_row(workload, std::to_string(rows.size()), rated));
  if (report.stated) rows.push_back(rated_row(workload, "stated", *report.stated));
  text += output::format_table(rows);
  const Cluster& cluster = workload.cluster;
  const bool has_headroom = report.layouts.front().peak <= cluster.plannable_memory();
  text += fmt::format("\n{} {:g}% of a GPU's {} free, as cluster.headroom asks.\n",
                      has_headroom ? "The search leaves" : "No layout leaves", 100 * cluster.headroom,
                      to_text(cluster.gpu.memory));
  if (report.stated && report.stated->shortage)
    text += fmt::format("\nThe stated layout does not fit: {}.\n", *report.stated->shortage);
  // JSON is valid YAML, so parsing it and printing it again gives text to paste into a scenario.
  const output::Json first{{"layout", placed_layout_json(workload, report.layouts.front().layout)}};
  return text + "\nThe first, for a scenario:\n\n" +
         scenario::yaml_text(scenario::parse_yaml(first.dump(), "the layout"));
}

}  // namespace elsim::plan
