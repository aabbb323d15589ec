#pragma once

#include <string>
#include <vector>

#include "analysis/sweep/sweep.hpp"

namespace elsim::sweep {

/// A dimension laid along an axis.
struct PlotAxis {
  std::string label;  // with the unit, if all values have the same
  std::vector<std::string> tics;
  std::vector<double> places;
  bool numeric = false;  // else the places are 0, 1, 2, ...
  bool logarithmic = false;
};

/// By size, if all the values are quantities of one kind.
PlotAxis axis_for(const Dimension& dimension);
/// Evenly spaced, in the order given.
PlotAxis even_axis_for(const Dimension& dimension);
/// The gnuplot lines that give the axis, `x` or `y`, its label and tics.
std::string axis_lines(const PlotAxis& plot_axis, char axis);

/// How a column's values are plotted: times `factor`.
struct ColumnScale {
  std::string label;  // with the unit
  double factor = 1;
};
ColumnScale scale_for(study::Column column, double largest);

}  // namespace elsim::sweep
