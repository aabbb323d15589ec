#include "analysis/output/gantt.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace elsim::output {

Plot to_plot(const Gantt& chart) {
  const int rows = std::max(static_cast<int>(chart.rows.size()), 1);
  const int height = 150 + rows * (rows > 16 ? 17 : 36);
  Seconds longest{1e-9};
  int margin = margin_for("");
  std::string labels;
  for (int number = 0; const Gantt::Row& row : chart.rows) {
    for (const Gantt::Span& span : row.spans) longest = std::max(longest, span.end);
    if (!row.is_heading) margin = std::max(margin, margin_for(row.label));
    labels += fmt::format("set label {} at graph 0, first {} {} front\n", gnuplot_string(row.label), number++,
                          row.is_heading ? "offset 0.5,-0.1 textcolor '#B2182B'" : "right offset -1,0");
  }
  const TimeUnit unit = unit_for(longest);
  std::vector<std::string> blocks(chart.kinds.size());
  for (int number = 0; const Gantt::Row& row : chart.rows) {
    for (const auto& [kind, start, end] : row.spans)
      blocks[kind] += fmt::format("{}\t{:.7g}\t{:.7g}\n", number, start / unit.size, end / unit.size);
    ++number;
  }
  std::string data;
  std::vector<std::string> series;
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    if (blocks[index].empty()) continue;
    const Gantt::Kind& kind = chart.kinds[index];
    data += fmt::format("# {}\n# row\tstart\tend\n{}\n\n", kind.label, blocks[index]);
    series.push_back(fmt::format(
        "data index {} using 2:1:2:3:($1 + {}):($1 + {}) with boxxyerror linecolor '{}' title '{}'",
        series.size(), kind.from, kind.to, kind.colour, kind.label));
  }
  if (series.empty()) series.emplace_back("-9 notitle");
  const int width = std::max(least_width, margin + 760);
  const std::string script = fmt::format(
      R"(set lmargin at screen {margin}.0 / {width}
set rmargin at screen 0.98
set tmargin at screen 1 - 46.0 / {height}
set bmargin at screen 104.0 / {height}
set title {title}
set xlabel '{axis} ({unit})'
set xrange [0:{end:.7g}]
set yrange [{rows} - 0.4:-0.6]
unset ytics
set grid xtics linestyle 100
set style fill solid noborder
set key at screen 0.5, screen 44.0 / {height} center top horizontal maxcols 4 reverse Left samplen 1.5 width 2
{labels}plot {series}
)",
      fmt::arg("margin", margin), fmt::arg("width", width), fmt::arg("height", height),
      fmt::arg("title", plot_title(chart.title)), fmt::arg("axis", chart.axis), fmt::arg("unit", unit.name),
      fmt::arg("end", 1.01 * (longest / unit.size)), fmt::arg("rows", rows), fmt::arg("labels", labels),
      fmt::arg("series", series_list(series)));
  return {chart.name, preamble(chart.name, width, height) + script, data};
}

}  // namespace elsim::output
