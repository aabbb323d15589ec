#include <algorithm>

#include <fmt/format.h>

#include "analysis/advice/advice_results.hpp"
#include "analysis/plots/run_plots.hpp"
#include "analysis/plots/sweep_plots.hpp"

namespace elsim {

std::vector<Plot> advice_plots(const About& about, const Advice& advice) {
  std::vector plots{differences_plot(about, advice.fresh, advice.advised(), advice_score)};
  for (const AdviceLine& line : advice.lines) {
    if (!line.is_ladder()) continue;
    // `auto` has no place among the numbers.
    const std::ptrdiff_t first = line.values.front() == "auto" ? 1 : 0;
    const PolicyCurve curve{"advised", 0, {line.scores.begin() + first, line.scores.end()}};
    if (std::ranges::count_if(curve.values,
                              [](const std::optional<Mean>& score) { return score.has_value(); }) < 2)
      continue;
    plots.push_back(curves_plot(
        {"advice-" + line.key, fmt::format("{}: the advised setting by {}", about.name, line.key)},
        {line.key, {line.values.begin() + first, line.values.end()}}, advice_score, {curve}));
  }
  plots.push_back(time_plot(about, advice.fresh));
  return plots;
}

}  // namespace elsim
