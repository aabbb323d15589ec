#pragma once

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
std::vector<output::Plot> sweep_plots(const Sweep& sweep, const std::vector<study::Comparison>& comparisons);
inline constexpr std::size_t most_plotted_planes = 12;

}  // namespace elsim::sweep
