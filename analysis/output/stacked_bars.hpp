#pragma once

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

}  // namespace elsim::output
