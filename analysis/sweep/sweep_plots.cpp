#include "analysis/sweep/sweep_plots.hpp"

#include <cmath>

#include <fmt/format.h>

namespace elsim::sweep {
namespace {

/// The points of one plot. The title and the file suffix identify the values that the plot holds fixed.
struct GridSlice {
  std::vector<const study::Comparison*> cells;
  std::string title;
  std::string suffix;
  // Whether the runs end at a fixed time. If not, a run that stalls ends early and its figures look too good.
  bool timed = false;
};

std::vector<PolicyCurve> curves_of(const GridSlice& slice, const std::vector<std::string>& names,
                                   study::Column column) {
  std::vector<PolicyCurve> curves;
  for (std::size_t index = 0; index < names.size(); ++index) {
    PolicyCurve curve{names[index], output::policy_style(names, index), {}, index};
    for (const study::Comparison* cell : slice.cells) {
      const auto policy = std::ranges::find(cell->policies, names[index], &study::PolicyRuns::name);
      const bool counts = policy != cell->policies.end() && !policy->runs.empty() &&
                          (slice.timed || !policy->stalled()) && !std::isnan(policy->mean(column).value);
      curve.values.push_back(counts ? std::optional(policy->mean(column)) : std::nullopt);
    }
    if (curve.result_count() > 0) curves.push_back(std::move(curve));
  }
  return curves;
}

void add_maps(std::vector<output::Plot>& plots, const Sweep& sweep, const Plane& plane,
              const GridSlice& slice) {
  const std::vector<std::string> names = sweep.policy_names();
  if (names.size() > 1)
    plots.push_back(
        winner_map({"sweep-winner" + slice.suffix, sweep.about.name + ": the winner" + slice.title}, plane,
                   slice.cells, names));
  for (const study::Column column : sweep.shown_columns()) {
    const std::vector<PolicyCurve> curves = curves_of(slice, names, column);
    for (const PolicyCurve& curve : curves) {
      // File names use the policy's index, because its name is arbitrary text from the user.
      plots.push_back(sweep_heat_map(
          {fmt::format("sweep-{}-{}{}", column->name, curve.number, slice.suffix),
           fmt::format("{}: {} of {}{}", sweep.about.name, column->label, curve.name, slice.title)},
          plane, column, curve, curves));
    }
  }
}

}  // namespace

std::vector<output::Plot> sweep_plots(const Sweep& sweep, const study::Comparisons& comparisons) {
  std::vector<std::size_t> varied;
  for (std::size_t i = 0; i < sweep.dimensions.size(); ++i) {
    if (sweep.dimensions[i].values.size() > 1 && !sweep.dimensions[i].follows) varied.push_back(i);
  }
  if (varied.empty()) varied.push_back(0);
  const auto dimension = [&](std::size_t nth) -> const Dimension& { return sweep.dimensions[varied[nth]]; };
  const std::size_t cells = dimension(0).values.size() * (varied.size() > 1 ? dimension(1).values.size() : 1);
  const std::size_t slices = comparisons.size() / cells;

  std::vector<output::Plot> plots;
  for (std::size_t number = 0; number < std::min(slices, most_plotted_planes); ++number) {
    GridSlice slice{.suffix = slices > 1 ? fmt::format("-at-{}", number) : "", .timed = sweep.about.timed};
    for (std::size_t cell = 0; cell < cells; ++cell)
      slice.cells.push_back(&comparisons[cell * slices + number]);
    for (std::size_t nth = 2; nth < varied.size(); ++nth)
      slice.title +=
          fmt::format(", {} {}", key_label(dimension(nth).key), sweep.values_at(number)[varied[nth]]);
    if (varied.size() > 1) {
      add_maps(plots, sweep, {dimension(0), dimension(1)}, slice);
      continue;
    }
    for (const study::Column column : sweep.shown_columns()) {
      const std::vector<PolicyCurve> curves = curves_of(slice, sweep.policy_names(), column);
      if (curves.empty()) continue;
      const std::string title =
          fmt::format("{}: {} by {}", sweep.about.name, column->label, key_label(dimension(0).key));
      plots.push_back(curves_plot({"sweep-" + column->name, title}, dimension(0), column, curves));
    }
  }
  return plots;
}

}  // namespace elsim::sweep
