#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "analysis/output/plot.hpp"
#include "analysis/sweep/sweep.hpp"

namespace elsim::sweep {

/// One policy's figure at each value of one dimension, or at each cell of two. A missing result is empty.
struct PolicyCurve {
  std::string name;
  std::size_t colour = 0;
  std::vector<std::optional<study::Mean>> values;
  std::size_t number = 0;  // the policy's position in the scenario

  auto result_count() const {
    return std::ranges::count_if(values, [](const auto& mean) { return mean.has_value(); });
  }
};

struct PlotName {
  std::string file;
  std::string title;
};

/// Plots the curves with their 95% bands. At least one curve must have a value.
output::Plot curves_plot(const PlotName& name, const Dimension& dimension, study::Column column,
                         const std::vector<PolicyCurve>& curves);

/// The two dimensions of a map. Its cells are listed with `across` changing slowest.
struct Plane {
  Dimension across;
  Dimension up;
};
/// Plots a heat map of one curve. The colour scale spans `all` the curves, so that their maps can be
/// compared.
output::Plot sweep_heat_map(const PlotName& name, const Plane& plane, study::Column column,
                            const PolicyCurve& curve, const std::vector<PolicyCurve>& all);
/// Plots which policy wins in each cell. The order of `names` determines the policies' colours.
output::Plot winner_map(const PlotName& name, const Plane& plane,
                        const std::vector<const study::Comparison*>& cells,
                        const std::vector<std::string>& names);

/// Returns curves for one dimension, or maps for two. With more dimensions, the maps are repeated for up to
/// `most_plotted_planes` combinations of the other values.
std::vector<output::Plot> sweep_plots(const Sweep& sweep, const study::Comparisons& comparisons);
inline constexpr std::size_t most_plotted_planes = 12;

/// The labels and positions of a dimension's values along a plot axis.
struct PlotAxis {
  std::string label;  // includes the unit, if all values share one
  std::vector<std::string> tics;
  std::vector<double> places;
  bool numeric = false;  // if false, the places are 0, 1, 2, ...
  bool logarithmic = false;
};

/// Returns a key of the scenario in words: "cluster.inter_node.bandwidth" becomes "network bandwidth of a
/// node".
std::string key_label(const std::string& key);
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
