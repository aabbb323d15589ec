#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "analysis/output/plot.hpp"

namespace elsim::output {

/// One bar of a chart. A bar without values is a heading for the bars that follow it.
struct Bar {
  std::string label;
  std::vector<double> values;  // one for each phase; negative values stack to the left
  std::string note;            // drawn at the end of the bar
};

/// A chart of horizontal bars that are divided by phase. `to_plot` turns it into a gnuplot script.
struct StackedBars {
  std::string name;
  std::string title;
  std::string axis;
  std::vector<Phase> phases;
  std::vector<Bar> bars;
};

Plot to_plot(const StackedBars& chart);

/// The time that one stop took under one policy.
struct StopCost {
  std::string label;
  std::optional<std::array<double, phase_count>> seconds;  // nothing for a heading
  std::string moved;                                       // such as "12 GB from replica"
};
/// Returns two charts of the stops: one with all of the `phases`, and one with only the saving, moving and
/// loading of the state, which fixed times would otherwise dwarf. `names` and `titles` have an entry for
/// each.
std::vector<Plot> stop_plots(const std::array<std::string, 2>& names,
                             const std::array<std::string, 2>& titles, const std::vector<Phase>& phases,
                             const std::vector<StopCost>& stops);

}  // namespace elsim::output
