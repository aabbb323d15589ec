// Builds the plots for two swept keys: a heat map for each policy, and a map of the winners.

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "analysis/study/verdict.hpp"
#include "analysis/sweep/sweep_plots.hpp"

namespace elsim::sweep {
namespace {

constexpr std::size_t most_labelled_across = 12;
constexpr std::size_t most_labelled_up = 16;
constexpr int cell_width = 74;
constexpr int beside_cells = 150;  // the pixels for the vertical axis and a colour scale
constexpr const char* cell_boxes = "using 1:2:(0.485):(0.485)";

int width_of(const Plane& plane) {
  const auto across = static_cast<int>(std::min(plane.across.values.size(), most_labelled_across));
  return std::max(output::column_width, beside_cells + cell_width * across);
}

std::string map_preamble(const PlotName& name, const Plane& plane, const std::vector<std::string>& keys) {
  const int rows = static_cast<int>(std::min(plane.up.values.size(), most_labelled_up));
  return output::column_preamble(name.file, name.title, keys, width_of(plane),
                                 80 + std::max(rows * 44, 130)) +
         axis_lines(even_axis_for(plane.across), 'x') + axis_lines(even_axis_for(plane.up), 'y') +
         fmt::format(
             "set xrange [-0.5:{}.5]\nset yrange [-0.5:{}.5]\nunset border\nset "
             "tics scale 0\nset style fill solid noborder\n",
             plane.across.values.size() - 1, plane.up.values.size() - 1);
}

std::string cell_place(const Plane& plane, std::size_t cell, char separator) {
  return fmt::format("{}{}{}", cell / plane.up.values.size(), separator, cell % plane.up.values.size());
}

std::string cell_label(const Plane& plane, std::size_t cell, const std::string& text, bool on_dark,
                       double lines_up = 0) {
  if (plane.across.values.size() > most_labelled_across || plane.up.values.size() > most_labelled_up)
    return "";
  return fmt::format("set label {} at {} center offset 0,{} font ',12' textcolor '{}' front\n",
                     output::gnuplot_string(text), cell_place(plane, cell, ','), lines_up,
                     on_dark ? "white" : "black");
}

bool is_dark(const char* colour) {
  const unsigned long rgb = std::stoul(colour + 1, nullptr, 16);
  return 299 * (rgb >> 16U) + 587 * (rgb >> 8U & 255U) + 114 * (rgb & 255U) < 120'000;
}

}  // namespace

output::Plot sweep_heat_map(const PlotName& name, const Plane& plane, study::Column column,
                            const PolicyCurve& curve, const std::vector<PolicyCurve>& all) {
  std::vector<double> values;
  for (const PolicyCurve& each : all) {
    for (const std::optional<study::Mean>& mean : each.values) {
      if (mean) values.push_back(mean->value);
    }
  }
  const double least = std::ranges::min(values);
  const double most = std::max(std::ranges::max(values), least + std::max(1e-4 * std::abs(least), 1e-9));
  const ColumnScale scale = scale_for(column, most);
  const bool logarithmic = least > 0 && most > 100 * least;
  const double middle = logarithmic ? std::sqrt(least * most) : (least + most) / 2;

  std::string data = fmt::format("# policy {}\n# x\ty\t{}\tmargin\n", curve.name, scale.label);
  std::string labels;
  for (std::size_t cell = 0; cell < curve.values.size(); ++cell) {
    const std::optional<study::Mean>& mean = curve.values[cell];
    if (!mean) {
      labels += cell_label(plane, cell, "no result", false);
      continue;
    }
    data += fmt::format("{}\t{:.8g}\t{:.4g}\n", cell_place(plane, cell, '\t'), scale.factor * mean->value,
                        scale.factor * mean->margin.value_or(0));
    labels += cell_label(plane, cell, to_text(column, {mean->value}), mean->value > middle);
  }
  std::string script = map_preamble(name, plane, {}) + labels;
  if (logarithmic) script += "set logscale cb\n";
  script += output::heat_palette;
  script += fmt::format("set cbrange [{:.8g}:{:.8g}]\n", scale.factor * least, scale.factor * most);
  script += fmt::format("set cblabel '{}'\n", scale.label);
  script += fmt::format("plot data {}:3 with boxxyerror linecolor palette notitle\n", cell_boxes);
  return {name.file, script, data};
}

output::Plot winner_map(const PlotName& name, const Plane& plane,
                        const std::vector<const study::Comparison*>& cells,
                        const std::vector<std::string>& names) {
  const std::size_t tie = names.size();
  const auto colour = [&](std::size_t index) {
    return index == tie ? "#DDDDDD" : output::policy_colour(output::policy_style(names, index));
  };
  std::map<std::size_t, std::string> won;
  std::string labels;
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    const study::Verdict verdict = study::verdict_of(*cells[cell]);
    if (!verdict.has_leader()) {
      labels += cell_label(plane, cell, verdict.is_void ? "no winner" : "no result", false);
      continue;
    }
    const std::size_t index =
        verdict.tied.empty() ? std::ranges::find(names, verdict.best->name) - names.begin() : tie;
    won[index] += fmt::format("{}\t{:.6g}\n", cell_place(plane, cell, '\t'), 100 * verdict.best->goodput());
    // A name that is too long for its cell is left out. The colour and the key still identify the winner.
    if (const std::string winner = verdict.winner().value_or("tie");
        output::text_width(winner) * std::ssize(plane.across.values) <= width_of(plane) - beside_cells / 2)
      labels += cell_label(plane, cell, winner, is_dark(colour(index)), 0.45);
    labels += cell_label(plane, cell, study::to_text("goodput", {verdict.best->goodput()}),
                         is_dark(colour(index)), -0.45);
  }
  std::string data;
  std::vector<std::string> series;
  std::vector<std::string> keys;
  for (const auto& [index, rows] : won) {
    const std::string title = keys.emplace_back(index == tie ? "tie" : names[index]);
    data += fmt::format("# winner {}\n# x\ty\tgoodput (%)\n{}\n\n", title, rows);
    series.push_back(fmt::format("data index {} {} with boxxyerror linecolor '{}' title {}", series.size(),
                                 cell_boxes, colour(index), output::gnuplot_string(title)));
  }
  if (series.empty()) series.emplace_back("-9 notitle");
  const std::string script = map_preamble(name, plane, keys) + labels;
  return {name.file, script + "plot " + output::series_list(series) + '\n', data};
}

}  // namespace elsim::sweep
