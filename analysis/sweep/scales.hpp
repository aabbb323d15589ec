#pragma once

#include <string>
#include <vector>

#include "analysis/sweep/sweep.hpp"

namespace elsim::sweep {

/// The labels and positions of a dimension's values along a plot axis.
struct PlotAxis {
  std::string label;  // includes the unit, if all values share one
  std::vector<std::string> tics;
  std::vector<double> places;
  bool numeric = false;  // if false, the places are 0, 1, 2, ...
  bool logarithmic = false;
};

/// Places the values by magnitude if they are all quantities of one kind, and evenly otherwise.
PlotAxis axis_for(const Dimension& dimension);
/// Places the values evenly, in the order given.
PlotAxis even_axis_for(const Dimension& dimension);
/// Returns the gnuplot lines that set the label and tics of `axis`, which is 'x' or 'y'.
std::string axis_lines(const PlotAxis& plot_axis, char axis);

/// The axis label of a column, and the factor by which its values are multiplied for plotting.
struct ColumnScale {
  std::string label;  // includes the unit
  double factor = 1;
};
ColumnScale scale_for(study::Column column, double largest);

}  // namespace elsim::sweep
