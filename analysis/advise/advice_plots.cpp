// Builds the plots of `elsim advise`.

#include <algorithm>

#include <fmt/format.h>

#include "analysis/advise/advice_results.hpp"
#include "analysis/run/run_plots.hpp"
#include "analysis/sweep/sweep_plots.hpp"

namespace elsim::advise {

std::vector<output::Plot> advice_plots(const study::ScenarioInfo& about, const Advice& advice) {
  std::vector plots{run::differences_plot(about, advice.fresh, advice.advised(), advice_score)};
  for (const AdviceLine& line : advice.lines) {
    if (!line.is_ladder()) continue;
    // `auto` is left out, because it has no position on a numeric axis.
    const std::ptrdiff_t first = line.values.front() == "auto" ? 1 : 0;
    const sweep::PolicyCurve curve{"advised", 0, {line.scores.begin() + first, line.scores.end()}};
    if (std::ranges::count_if(curve.values,
                              [](const std::optional<study::Mean>& score) { return score.has_value(); }) < 2)
      continue;
    plots.push_back(sweep::curves_plot(
        {"advice-" + line.key, fmt::format("{}: the advised setting by {}", about.name, line.key)},
        {line.key, {line.values.begin() + first, line.values.end()}}, advice_score, {curve}));
  }
  plots.push_back(run::time_plot(about, advice.fresh));
  return plots;
}

}  // namespace elsim::advise
