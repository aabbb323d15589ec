// Builds the plot of one figure against one swept key, with a curve for each policy.

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "analysis/study/collect.hpp"
#include "analysis/sweep/sweep_plots.hpp"

namespace elsim::sweep {
namespace {

std::string range_lines(const PlotAxis& plot_axis) {
  const auto [least, most] = std::ranges::minmax(plot_axis.places);
  if (plot_axis.logarithmic) {
    const double room = std::pow(most / least, 0.04);
    return fmt::format("set logscale x\nset xrange [{:.10e}:{:.10e}]\n", least / room, most * room);
  }
  const double room = plot_axis.numeric && most > least ? 0.04 * (most - least) : 0.3;
  return fmt::format("set xrange [{:.10e}:{:.10e}]\n", least - room, most + room);
}

std::string curve_data(const PlotAxis& plot_axis, const PolicyCurve& curve, double factor) {
  std::vector<std::size_t> order(plot_axis.places.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return plot_axis.places[i]; });
  std::string data = fmt::format("# policy {}\n# x\tmean\tlow\thigh\n", curve.name);
  bool joined = false;
  for (const std::size_t i : order) {
    const std::optional<study::Mean>& mean = curve.values[i];
    if (mean)
      data += fmt::format("{:.10g}\t{:.8g}\t{:.8g}\t{:.8g}\n", plot_axis.places[i], factor * mean->value,
                          factor * mean->low(), factor * mean->high());
    if (!mean && joined) data += '\n';  // a blank line makes gnuplot break the curve
    joined = mean.has_value();
  }
  return data + (joined ? "\n\n" : "\n");
}

}  // namespace

output::Plot curves_plot(const PlotName& name, const Dimension& dimension, study::Column column,
                         const std::vector<PolicyCurve>& curves) {
  std::vector<double> ends;
  for (const PolicyCurve& curve : curves) {
    for (const std::optional<study::Mean>& mean : curve.values) {
      if (mean) ends.insert(ends.end(), {mean->low(), mean->high()});
    }
  }
  const auto [least, most] = std::ranges::minmax(ends);
  const double room = std::max({0.06 * (most - least), 1e-4 * std::abs(most), 1e-9});
  const ColumnScale scale = scale_for(column, most);
  const PlotAxis plot_axis = axis_for(dimension);

  std::string data;
  std::vector<std::string> bands;
  std::vector<std::string> lines;
  for (const PolicyCurve& curve : curves) {
    if (curve.result_count() == 0) continue;
    constexpr std::array markers{7, 5, 9, 13, 11};
    data += curve_data(plot_axis, curve, scale.factor);
    bands.push_back(fmt::format("data index {} using 1:3:4 with filledcurves fillcolor '{}' notitle",
                                lines.size(), output::policy_colour(curve.colour)));
    lines.push_back(
        fmt::format("data index {} using 1:2 with linespoints linewidth 1.8 linecolor '{}' dashtype {} "
                    "pointtype {} pointsize 0.6 title {}",
                    lines.size(), output::policy_colour(curve.colour), output::policy_dashes(curve.colour),
                    markers[curve.colour % markers.size()], output::gnuplot_string(curve.name)));
  }

  const std::string axes = range_lines(plot_axis) + axis_lines(plot_axis, 'x');
  const std::string script =
      fmt::format(R"(set ylabel '{}'
set yrange [{:.8g}:{:.8g}]
set grid linestyle 100
set style fill transparent solid 0.2 noborder
plot {}, \
     {}
)",
                  scale.label, scale.factor * (least - room), scale.factor * (most + room),
                  output::series_list(bands), output::series_list(lines));
  return {name.file,
          output::column_preamble(name.file, name.title, study::collect(curves, &PolicyCurve::name),
                                  output::column_width, 280) +
              axes + script,
          data};
}

}  // namespace elsim::sweep
