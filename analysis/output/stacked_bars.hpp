#pragma once

#include <string>
#include <vector>

#include "analysis/output/plot.hpp"

namespace elsim::output {

/// A bar, or a heading over the next few if it has no values.
struct Bar {
  std::string label;
  std::vector<double> values;  // by phase; negative ones stack to the left
  std::string note;            // at its end
};

struct StackedBars {
  std::string name;
  std::string title;
  std::string axis;
  std::vector<job::Phase> phases;
  std::vector<Bar> bars;
};

Plot to_plot(const StackedBars& chart);

}  // namespace elsim::output
