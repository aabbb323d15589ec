#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/output/plot.hpp"

namespace elsim::output {

struct HeatMap {
  struct Axis {
    std::string title;
    std::vector<std::string> labels;  // an empty one has no tick
  };
  struct Cell {
    int row = 0;  // from the top
    int column = 0;
    std::optional<double> value;  // without one, it is grey
    std::string text;             // on it, if cells are large enough
    std::string detail;           // beneath that
  };

  std::string name;
  std::string title;
  std::string subtitle;
  Axis rows;
  Axis columns;
  std::string scale;        // what the colours measure
  std::vector<Cell> cells;  // those that are left out are white
};

Plot to_plot(const HeatMap& map);

}  // namespace elsim::output
