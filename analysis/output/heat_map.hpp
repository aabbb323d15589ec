#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/output/plot.hpp"

namespace elsim::output {

/// A grid of cells that are coloured by value. `to_plot` turns it into a gnuplot script.
struct HeatMap {
  struct Axis {
    std::string title;
    std::vector<std::string> labels;  // an empty label gets no tick
  };
  struct Cell {
    int row = 0;  // counted from the top
    int column = 0;
    std::optional<double> value;  // a cell without a value is grey
    std::string text;             // drawn on the cell if the cells are large enough
    std::string detail;           // a second line beneath `text`
  };

  std::string name;
  std::string title;
  std::string subtitle;
  Axis rows;
  Axis columns;
  std::string scale;        // label of the colour scale
  std::vector<Cell> cells;  // cells that are not listed are white
};

Plot to_plot(const HeatMap& map);

}  // namespace elsim::output
