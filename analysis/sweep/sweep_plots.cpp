#include "analysis/sweep/sweep_plots.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace elsim::sweep {
namespace {

/// The points of one plot. The title and the file suffix identify the values that the plot holds fixed.
struct Sheet {
  std::vector<const study::Comparison*> cells;
  std::string title;
  std::string suffix;
  // Whether the runs end at a fixed time. If not, a run that stalls ends early and its figures look too good.
  bool timed = false;
};

bool has_values(const PolicyCurve& curve) {
  return std::ranges::any_of(curve.values,
                             [](const std::optional<study::Mean>& mean) { return mean.has_value(); });
}

std::vector<PolicyCurve> curves_of(const Sheet& sheet, const std::vector<std::string>& names,
                                   study::Column column) {
  std::vector<PolicyCurve> curves;
  for (std::size_t index = 0; index < names.size(); ++index) {
    PolicyCurve curve{names[index], index};
    for (const study::Comparison* cell : sheet.cells) {
      const study::PolicyRuns* policy = find_series(*cell, names[index]);
      const bool counts =
          policy != nullptr && (sheet.timed || !policy->stalled()) && !std::isnan(policy->mean(column).value);
      curve.values.push_back(counts ? std::optional(policy->mean(column)) : std::nullopt);
    }
    if (has_values(curve)) curves.push_back(std::move(curve));
  }
  return curves;
}

void add_maps(std::vector<output::Plot>& plots, const Sweep& sweep, const Plane& plane, const Sheet& sheet) {
  const std::vector<std::string> names = sweep.policy_names();
  if (names.size() > 1)
    plots.push_back(winner_map(
        {"sweep-winner" + sheet.suffix, sweep.about.name + ": which policy wins where" + sheet.title}, plane,
        sheet.cells, names));
  for (const study::Column column : sweep.shown_columns()) {
    const std::vector<PolicyCurve> curves = curves_of(sheet, names, column);
    for (const PolicyCurve& curve : curves) {
      // File names use the policy's index, because its name is arbitrary text from the user.
      plots.push_back(sweep_heat_map(
          {fmt::format("sweep-{}-{}{}", column->name, curve.colour, sheet.suffix),
           fmt::format("{}: {} of {}{}", sweep.about.name, column->name, curve.name, sheet.title)},
          plane, column, curve, curves));
    }
  }
}

}  // namespace

std::vector<output::Plot> sweep_plots(const Sweep& sweep, const std::vector<study::Comparison>& comparisons) {
  std::vector<std::size_t> varied;
  for (std::size_t i = 0; i < sweep.dimensions.size(); ++i) {
    if (sweep.dimensions[i].values.size() > 1) varied.push_back(i);
  }
  if (varied.empty()) varied.push_back(0);
  const auto dimension = [&](std::size_t nth) -> const Dimension& { return sweep.dimensions[varied[nth]]; };
  const std::size_t cells = dimension(0).values.size() * (varied.size() > 1 ? dimension(1).values.size() : 1);
  const std::size_t sheets = comparisons.size() / cells;

  std::vector<output::Plot> plots;
  for (std::size_t number = 0; number < std::min(sheets, most_plotted_planes); ++number) {
    Sheet sheet{.suffix = sheets > 1 ? fmt::format("-at-{}", number) : "", .timed = sweep.about.timed};
    for (std::size_t cell = 0; cell < cells; ++cell)
      sheet.cells.push_back(&comparisons[cell * sheets + number]);
    for (std::size_t nth = 2; nth < varied.size(); ++nth)
      sheet.title += fmt::format(", {}={}", dimension(nth).key, sweep.values_at(number)[varied[nth]]);
    if (varied.size() > 1) {
      add_maps(plots, sweep, {dimension(0), dimension(1)}, sheet);
      continue;
    }
    for (const study::Column column : sweep.shown_columns()) {
      const std::vector<PolicyCurve> curves = curves_of(sheet, sweep.policy_names(), column);
      if (curves.empty()) continue;
      plots.push_back(curves_plot({"sweep-" + column->name, fmt::format("{}: {} by {}", sweep.about.name,
                                                                        column->name, dimension(0).key)},
                                  dimension(0), column, curves));
    }
  }
  return plots;
}

}  // namespace elsim::sweep
