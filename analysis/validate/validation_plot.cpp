// Builds the plots of `elsim validate`.

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/validate/validation.hpp"

namespace elsim::validate {
namespace {

/// A plot of predicted against published values, with a series for each source.
struct Scatter {
  struct Point {
    std::string source;
    std::string id;
    double measured = 0;
    double predicted = 0;
  };
  std::string name;
  std::string title;
  const char* unit = "s";
  bool logarithmic = true;
  std::array<double, 2> band;  // the factors between which the diagonal is shaded
  const char* band_title = "";
  std::vector<std::pair<std::string, std::string>> sources;  // each with its error, for the key
  std::vector<Point> points;
};

output::Plot to_plot(const Scatter& scatter) {
  constexpr std::array markers{7, 5, 9, 11, 13};
  constexpr double margin = 1.35;
  double least = scatter.points.front().predicted;
  double most = least;
  std::string data;
  std::vector<std::string> series;
  for (const auto& [source, error] : scatter.sources) {
    data += "# measured\tpredicted\trun\n";
    for (const Scatter::Point& point : scatter.points) {
      if (point.source != source) continue;
      least = std::min({least, point.predicted, point.measured});
      most = std::max({most, point.predicted, point.measured});
      data += fmt::format("{:.6g}\t{:.6g}\t{}\n", point.measured, point.predicted, point.id);
    }
    data += "\n\n";
    series.push_back(fmt::format(
        "data index {} using 1:2 with points pointtype {} pointsize 0.6 linecolor '{}' title {}",
        series.size(), markers[series.size() % markers.size()], output::policy_colour(series.size()),
        output::gnuplot_string(fmt::format("{} ({})", source, error))));
  }
  const std::string script =
      output::preamble(scatter.name, 720, 680) +
      fmt::format(R"(set title '{title}' font ',14'
set size square
{scale}
set xrange [{least:.6g}:{most:.6g}]
set yrange [{least:.6g}:{most:.6g}]
set xlabel 'published ({unit})'
set ylabel 'predicted ({unit})'
set grid linestyle 100
set key left top reverse Left samplen 2 spacing 1.2
plot '+' using 1:({low} * $1):({high} * $1) with filledcurves fillcolor '#e8e8e8' title '{band}', \
     x linecolor '#999999' notitle, \
     {series}
)",
                  fmt::arg("title", scatter.title),
                  fmt::arg("scale", scatter.logarithmic ? "set logscale xy" : "unset logscale"),
                  fmt::arg("least", least / margin), fmt::arg("most", most * margin),
                  fmt::arg("unit", scatter.unit), fmt::arg("low", scatter.band[0]),
                  fmt::arg("high", scatter.band[1]), fmt::arg("band", scatter.band_title),
                  fmt::arg("series", fmt::join(series, ", \\\n     ")));
  return {scatter.name, script, data};
}

}  // namespace

output::Plot validation_plot(const std::string& name, const ValidationSection& section) {
  const bool timed = section.predictions.front().measurement.of == Measurement::Of::step_time;
  const double unit = timed ? 1 : 1e9;
  Scatter scatter{name,
                  fmt::format("{}: mean absolute error {:.1f}% over {} figures",
                              timed ? "Step time" : "GPU memory", 100 * section.all.mean, section.all.count),
                  timed ? "s" : "GB",
                  timed,
                  {0.9, 1.1},
                  "within 10%"};
  for (const ErrorSummary& source : section.sources)
    scatter.sources.emplace_back(source.source, fmt::format("{:.1f}%", 100 * source.mean));
  for (const auto& [measurement, value] : section.predictions)
    scatter.points.push_back({measurement.source, measurement.id, measurement.value / unit, value / unit});
  return to_plot(scatter);
}

output::Plot recoveries_plot(const RecoveryValidation& validation) {
  Scatter scatter{"recoveries",
                  fmt::format("Recoveries: a median factor of {:.2f} over {} figures", validation.all.median,
                              validation.all.count),
                  "s",
                  true,
                  {0.5, 2},
                  "within a factor of 2"};
  for (const RecoveryValidation::Summary& source : validation.sources)
    scatter.sources.emplace_back(source.source, fmt::format("{:.2f}", source.median));
  for (const auto& [measured, predicted] : validation.predictions)
    scatter.points.push_back({measured.source, measured.id, measured.time.value, predicted.value});
  return to_plot(scatter);
}

}  // namespace elsim::validate
