#pragma once

#include <string>
#include <vector>

#include "analysis/output/plot.hpp"

namespace elsim::output {

/// A chart with a row of spans of time for each label.
struct Gantt {
  struct Kind {
    std::string label;
    const char* colour = "";
    double from =
        -0.38;  // the part of the row's height that the spans fill, where the row reaches from -0.5 to 0.5
    double to = 0.38;
  };
  struct Span {
    std::size_t kind = 0;
    Seconds start;
    Seconds end;
  };
  struct Row {
    std::string label;
    std::vector<Span> spans;
    bool is_heading = false;
  };

  std::string name;
  std::string title;
  std::string axis;  // without the unit
  std::vector<Kind> kinds;
  std::vector<Row> rows;
};

Plot to_plot(const Gantt& chart);

}  // namespace elsim::output
