#include "analysis/output/heat_map.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace elsim::output {
namespace {

// These sizes are in pixels.
constexpr int map_side = 460;
constexpr int largest_cell = 92;
constexpr int smallest_cell_with_text = 38;
constexpr int smallest_ruled_cell = 12;
constexpr int above_map = 72;
constexpr int below_map = 62;
constexpr int beside_map = 130;
constexpr int narrowest_picture = 700;

std::string ticks_of(const HeatMap::Axis& axis) {
  std::vector<std::string> ticks;
  for (std::size_t i = 0; i < axis.labels.size(); ++i) {
    if (!axis.labels[i].empty()) ticks.push_back(fmt::format("{} {}", gnuplot_string(axis.labels[i]), i));
  }
  return fmt::format("({})", fmt::join(ticks, ", "));
}

std::string texts_of(const HeatMap& map, double highest, int cell_size) {
  const int font = cell_size >= 60 ? 12 : 9;
  std::string labels;
  for (const HeatMap::Cell& cell : map.cells) {
    const auto add = [&](const std::string& text, double shift, int size) {
      if (text.empty()) return;
      labels += fmt::format("set label {} at {}, {:.3f} center front font ',{}' textcolor '{}'\n",
                            gnuplot_string(text), cell.column, cell.row + shift, size,
                            cell.value.value_or(0) > 0.55 * highest ? "white" : "#1a1a1a");
    };
    const double half_line = cell.detail.empty() ? 0 : 0.72 * font / cell_size;
    add(cell.text, -half_line, font);
    add(cell.detail, half_line, font - 2);
  }
  return labels;
}

}  // namespace

Plot to_plot(const HeatMap& map) {
  const auto rows = static_cast<int>(map.rows.labels.size());
  const auto columns = static_cast<int>(map.columns.labels.size());
  const int cell = std::clamp(map_side / std::max(rows, columns), 1, largest_cell);
  const int width = std::max(cell * columns + 2 * beside_map, narrowest_picture);
  const int height = cell * rows + above_map + below_map;
  const double left = (width - cell * columns) / 2.0 - 10;
  const double right = left + cell * columns;
  double highest = 0;
  std::string data = "# row\tcolumn\tvalue\n";
  std::string blanks;
  for (const HeatMap::Cell& each : map.cells) {
    if (each.value) {
      highest = std::max(highest, *each.value);
      data += fmt::format("{}\t{}\t{:.6g}\n", each.row, each.column, *each.value);
    } else {
      blanks += fmt::format(
          "set object rectangle at {}, {} size 0.97, 0.97 fillcolor '#eeeeee' fillstyle solid noborder\n",
          each.column, each.row);
    }
  }

  std::string script = preamble(map.name, width, height);
  script += fmt::format("set lmargin at screen {:.4f}\n", left / width);
  script += fmt::format("set rmargin at screen {:.4f}\n", right / width);
  script += fmt::format("set tmargin at screen {:.4f}\n", 1 - 1.0 * above_map / height);
  script += fmt::format("set bmargin at screen {:.4f}\n", 1.0 * below_map / height);
  script += fmt::format("set label {} at screen 0.5, screen {:.4f} center\n", plot_title(map.title),
                        1 - 22.0 / height);
  script += fmt::format("set label {} at screen 0.5, screen {:.4f} center textcolor '#444444'\n",
                        plot_title(map.subtitle, 11), 1 - 47.0 / height);
  script += fmt::format("set xlabel {}\n", gnuplot_string(map.columns.title));
  script += fmt::format("set ylabel {}\n", gnuplot_string(map.rows.title));
  script += fmt::format("set cblabel {} offset 1,0\n", gnuplot_string(map.scale));
  script += fmt::format("set xtics {} scale 0\n", ticks_of(map.columns));
  script += fmt::format("set ytics {} scale 0\n", ticks_of(map.rows));
  script += fmt::format("set xrange [-0.5:{}]\nset yrange [{}:-0.5]\n", columns - 0.5, rows - 0.5);
  script += fmt::format("set cbrange [0:{:.6g}]\n", highest > 0 ? highest : 1);
  script += fmt::format(
      "set colorbox user origin screen {:.4f}, screen {:.4f} size screen {:.4f}, screen {:.4f} noborder\n",
      (right + 18) / width, 1.0 * below_map / height, 14.0 / width, 1.0 * cell * rows / height);
  script += heat_palette;
  script += "set border 15 linecolor '#bbbbbb'\nset tics textcolor 'black'\nunset key\n";
  script += "set style fill solid noborder\n" + blanks;
  for (int line = 1; line < std::max(rows, columns) && cell >= smallest_ruled_cell; ++line) {
    script += fmt::format("set arrow from {0}, graph 0 to {0}, graph 1 nohead linestyle 100\n",
                          std::min(line, columns) - 0.5);
    script += fmt::format("set arrow from graph 0, first {0} to graph 1, first {0} nohead linestyle 100\n",
                          std::min(line, rows) - 0.5);
  }
  if (cell >= smallest_cell_with_text) script += texts_of(map, highest, cell);
  script += highest > 0 ? fmt::format("plot data using 2:1:({0}):({0}):3 with boxxyerror linecolor palette\n",
                                      cell >= smallest_ruled_cell ? 0.485 : 0.5)
                        : "plot -9\n";
  return {map.name, script, data};
}

}  // namespace elsim::output
