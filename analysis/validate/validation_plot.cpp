// Builds the plots of `elsim validate`.

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/validate/validation.hpp"

namespace elsim::validate {

output::Plot validation_plot(const std::string& name, const ValidationSection& section) {
  const bool timed = section.predictions.front().measurement.of == Measurement::Of::step_time;
  const double unit = timed ? 1 : 1e9;
  constexpr std::array markers{7, 5, 9, 11, 13};
  constexpr double margin = 1.35;

  double least = section.predictions.front().value;
  double most = least;
  std::string data;
  std::vector<std::string> series;
  for (const ErrorSummary& source : section.sources) {
    data += "# measured\tpredicted\trun\n";
    for (const Prediction& prediction : section.predictions) {
      if (prediction.measurement.source != source.source) continue;
      least = std::min({least, prediction.value, prediction.measurement.value});
      most = std::max({most, prediction.value, prediction.measurement.value});
      data += fmt::format("{:.6g}\t{:.6g}\t{}\n", prediction.measurement.value / unit,
                          prediction.value / unit, prediction.measurement.id);
    }
    data += "\n\n";
    series.push_back(fmt::format(
        "data index {} using 1:2 with points pointtype {} pointsize 0.6 linecolor '{}' title {}",
        series.size(), markers[series.size() % markers.size()], output::policy_colour(series.size()),
        output::gnuplot_string(fmt::format("{} ({:.1f}%)", source.source, 100 * source.mean))));
  }
  const std::string script =
      output::preamble(name, 720, 680) +
      fmt::format(R"(set title '{what}: mean absolute error {error:.1f}% over {count} figures' font ',14'
set size square
{scale}
set xrange [{least:.6g}:{most:.6g}]
set yrange [{least:.6g}:{most:.6g}]
set xlabel 'published ({unit})'
set ylabel 'predicted ({unit})'
set grid linestyle 100
set key left top reverse Left samplen 2 spacing 1.2
plot '+' using 1:(0.9 * $1):(1.1 * $1) with filledcurves fillcolor '#e8e8e8' title 'within 10%', \
     x linecolor '#999999' notitle, \
     {series}
)",
                  fmt::arg("what", timed ? "Step time" : "GPU memory"),
                  fmt::arg("error", 100 * section.all.mean), fmt::arg("count", section.all.count),
                  fmt::arg("scale", timed ? "set logscale xy" : "unset logscale"),
                  fmt::arg("least", least / unit / margin), fmt::arg("most", most / unit * margin),
                  fmt::arg("unit", timed ? "s" : "GB"), fmt::arg("series", fmt::join(series, ", \\\n     ")));
  return {name, script, data};
}

}  // namespace elsim::validate
