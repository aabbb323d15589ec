#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/output/plot.hpp"
#include "analysis/sweep/sweep.hpp"

namespace elsim::sweep {

/// One policy's figure at each value of a dimension, or at each cell of two; nothing where it has none.
struct PolicyCurve {
  std::string name;
  std::size_t colour = 0;
  std::vector<std::optional<study::Mean>> values;
};

struct PlotName {
  std::string file;
  std::string title;
};

/// Curves with their 95% bands. One of them must have a value.
output::Plot curves_plot(const PlotName& name, const Dimension& dimension, study::Column column,
                         const std::vector<PolicyCurve>& curves);

/// Cells are listed with `across` changing slowest.
struct Plane {
  Dimension across;
  Dimension up;
};
/// Of one curve, in colours that span all of them, so that their maps can be compared.
output::Plot sweep_heat_map(const PlotName& name, const Plane& plane, study::Column column,
                            const PolicyCurve& curve, const std::vector<PolicyCurve>& all);
/// `names` gives the policies their colours.
output::Plot winner_map(const PlotName& name, const Plane& plane,
                        const std::vector<const study::Comparison*>& cells,
                        const std::vector<std::string>& names);

/// Curves for one dimension, and maps for two. Further dimensions repeat the maps, up to a limit.
std::vector<output::Plot> sweep_plots(const Sweep& sweep, const std::vector<study::Comparison>& comparisons);
inline constexpr std::size_t most_plotted_planes = 12;

}  // namespace elsim::sweep
