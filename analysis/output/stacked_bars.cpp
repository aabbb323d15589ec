#include "analysis/output/stacked_bars.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/output/words.hpp"
#include "sim/base/lists.hpp"

namespace elsim::output {
namespace {

constexpr int least_bar_room = 760;
constexpr int top_margin = 46;
constexpr int bottom_margin = 104;

std::string data_of(const StackedBars& chart) {
  std::string data = "# row";
  for (const Phase phase : chart.phases) data += fmt::format("\t{}", word(phase));
  data += "\tlabel\n";
  for (std::size_t row = 0; row < chart.bars.size(); ++row) {
    const Bar& bar = chart.bars[row];
    data += bar.values.empty() ? fmt::format("# {}\n", bar.label)
                               : fmt::format("{}\t{:.6g}\t{}\n", row, fmt::join(bar.values, "\t"), bar.label);
  }
  return data;
}

double sum_of(const Bar& bar, double sign) {
  double sum = 0;
  for (const double value : bar.values) sum += value * sign > 0 ? value : 0;
  return sum;
}

/// Returns where the axis must end, so that each bar and its note fit into that many pixels.
double end_with_notes(const StackedBars& chart, double left, int pixels) {
  double length = 0;
  for (const Bar& bar : chart.bars) {
    const double share = std::min((text_width(bar.note) + 30.0) / pixels, 0.6);
    if (!bar.values.empty()) length = std::max(length, (sum_of(bar, 1) - left) / (1 - share));
  }
  return left + (length > 0 ? length : 1);
}

/// Returns the plot command. Each phase that occurs is a series of boxes, which begin where the earlier
/// phases of the same sign end.
std::string series_of(const StackedBars& chart) {
  std::vector<std::string> series;
  for (std::size_t i = 0; i < chart.phases.size(); ++i) {
    const auto has_it = [&](const Bar& bar) { return !bar.values.empty() && bar.values[i] != 0; };
    if (std::ranges::none_of(chart.bars, has_it)) continue;
    series.push_back(
        fmt::format("data using (0):1:(from({0})):(from({0}) + column({0})):($1 - 0.38):($1 + 0.38) "
                    "with boxxyerror linecolor '{1}' title '{2}'",
                    i + 2, phase_colour(chart.phases[i]), label(chart.phases[i])));
  }
  if (series.empty()) series.emplace_back("-9 notitle");
  return fmt::format("from(c) = sum [i=2:c-1] (column(i) * column(c) > 0 ? column(i) : 0)\nplot {}\n",
                     series_list(series));
}

}  // namespace

Plot to_plot(const StackedBars& chart) {
  const int rows = std::max(static_cast<int>(chart.bars.size()), 1);
  const int height = top_margin + bottom_margin + rows * (rows > 16 ? 17 : 32);
  double left = 0;

  int margin = margin_for("");
  std::string labels;
  for (int row = 0; row < std::ssize(chart.bars); ++row) {
    const Bar& bar = chart.bars[row];
    if (bar.values.empty()) {
      labels += fmt::format("set label {} at graph 0, first {} offset 0.5,-0.1 textcolor '#B2182B' front\n",
                            gnuplot_string(bar.label), row);
      continue;
    }
    left = std::min(left, sum_of(bar, -1));

    margin = std::max(margin, margin_for(bar.label));
    labels +=
        fmt::format("set label {} at graph 0, first {} right offset -1,0\n", gnuplot_string(bar.label), row);
    labels += fmt::format("set label {} at {:.6g}, {} offset 0.7,0 textcolor '#444444' front\n",
                          gnuplot_string(bar.note), sum_of(bar, 1), row);
  }

  const int width = std::max(least_width, margin + least_bar_room);
  const double left_margin = static_cast<double>(margin) / width;

  std::string script = preamble(chart.name, width, height);
  script += fmt::format("set lmargin at screen {:.3f}\nset rmargin at screen 0.98\n", left_margin);
  script += fmt::format("set tmargin at screen 1 - {}.0 / {}\nset bmargin at screen {}.0 / {}\n", top_margin,
                        height, bottom_margin, height);
  script += fmt::format("set title {}\nset xlabel {}\n", plot_title(chart.title), gnuplot_string(chart.axis));
  script += fmt::format("set xrange [{:.6g}:{:.6g}]\nset yrange [{}:-0.6]\n", left,
                        end_with_notes(chart, left, width - margin), rows - 0.4);
  script += "unset ytics\nset grid xtics linestyle 100\nset style fill solid noborder\n";
  script += fmt::format(
      "set key at screen 0.5, screen 44.0 / {} center top horizontal maxcols 4 reverse Left samplen 1.5 "
      "width 2\n",
      height);
  return {chart.name, script + labels + series_of(chart), data_of(chart)};
}

std::vector<Plot> stop_plots(const std::array<std::string, 2>& names,
                             const std::array<std::string, 2>& titles, const std::vector<Phase>& phases,
                             const std::vector<StopCost>& stops) {
  const std::vector<Phase> moving(moving_phases.begin(), moving_phases.end());
  const auto total = [](const StopCost& stop, const std::vector<Phase>& some) {
    return sum_of(some, [&](Phase phase) {
      return Seconds{stop.seconds ? (*stop.seconds)[static_cast<std::size_t>(phase)] : 0};
    });
  };
  std::vector<Plot> plots;
  for (const bool only_moving : {false, true}) {
    StackedBars chart{names[plots.size()], titles[plots.size()], "", only_moving ? moving : phases};
    Seconds longest;
    for (const StopCost& stop : stops) longest = std::max(longest, total(stop, chart.phases));
    const TimeUnit unit = unit_for(longest);
    chart.axis = fmt::format("time ({})", unit.name);
    for (const StopCost& stop : stops) {
      Bar& bar = chart.bars.emplace_back(Bar{stop.label});
      if (!stop.seconds) continue;
      for (const Phase phase : chart.phases) bar.values.push_back(total(stop, {phase}) / unit.size);
      const std::string move = to_text(total(stop, moving));
      bar.note = only_moving ? fmt::format("{}: {}", move, stop.moved)
                             : fmt::format("{} ({}: {})", to_text(total(stop, phases)), move, stop.moved);
    }
    plots.push_back(to_plot(chart));
  }
  return plots;
}

}  // namespace elsim::output
