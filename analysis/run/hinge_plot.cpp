// Builds the plot of where an uncertain input changes the winner.

#include <fmt/format.h>

#include "analysis/run/run_report.hpp"
#include "analysis/study/hinges.hpp"

namespace elsim::run {

output::Plot hinge_plot(const study::ScenarioInfo& about, const study::Comparison& comparison,
                        const study::PolicyRuns& base) {
  constexpr std::array markers{7, 5, 9, 11, 13};
  constexpr std::size_t most_points = 1000;
  const std::vector<study::Hinge> hinges = study::hinges_of(comparison);
  const std::string key = hinges.empty() ? study::uncertain_keys(comparison).front() : hinges.front().key;
  const std::size_t count = std::min(base.runs.size(), most_points);
  std::vector<double> values;
  for (const study::RunRecord* run : std::span(base.runs).first(count)) values.push_back(run->draws.at(key));
  const output::TimeUnit unit = scenario::is_factor(key)
                                    ? output::TimeUnit{Seconds{1}, "times"}
                                    : output::unit_for(Seconds{std::ranges::max(values)});
  const std::vector<std::string> names = study::names_in(comparison);
  std::string data = "# value\tpoints\n";
  std::vector<std::string> series;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const study::PolicyRuns& policy = comparison.policies[index];
    if (!policy.can_win()) continue;
    for (std::size_t run = 0; run < count; ++run) {
      data += fmt::format("{:.6g}\t{:.6g}\n", values[run] / unit.size.value,
                          100 * ((*policy.runs[run])["goodput"] - (*base.runs[run])["goodput"]));
    }
    data += "\n\n";
    const std::size_t style = output::policy_style(names, index);
    series.push_back(fmt::format("data index {} using 1:2 {} linecolor '{}' title {}", series.size(),
                                 &policy == &base ? "smooth unique with lines linewidth 2"
                                                  : fmt::format("with points pointtype {} pointsize 0.6",
                                                                markers[style % markers.size()]),
                                 output::policy_colour(style), output::gnuplot_string(policy.name)));
  }
  std::string marks;
  for (const study::Hinge& hinge : hinges | std::views::take(1)) {
    marks = fmt::format(
        "set arrow from first {0}, graph 0 to first {0}, graph 1 nohead dashtype (4,4) linecolor '#444444'\n"
        "set label {1} at first {0}, graph 1.03 right offset -1,0\nset label {2} at first {0}, graph 1.03 "
        "left offset 1,0\n",
        hinge.threshold / unit.size.value, output::gnuplot_string(hinge.below->name + " is best"),
        output::gnuplot_string(hinge.above->name + " is best"));
  }
  const output::KeyedCanvas canvas(names);
  return {
      "hinge",
      canvas.preamble("hinge", 460) +
          fmt::format("set title {} offset 0,0.7\nset xlabel {}\nset ylabel {}\nset logscale x 2\nset xrange "
                      "[{:.6g}:{:.6g}]\nset grid linestyle 100\n{}{}plot {}\n",
                      output::plot_title(fmt::format("{}: {}", about.name,
                                                     hinges.empty() ? "no input clearly changes the winner"
                                                                    : "where the winner changes")),
                      output::gnuplot_string(fmt::format("{} ({}), one point for each run", key, unit.name)),
                      output::gnuplot_string(fmt::format("goodput over {} (points)", base.name)),
                      std::ranges::min(values) / unit.size.value / 1.05,
                      std::ranges::max(values) / unit.size.value * 1.05, marks, canvas.key(),
                      output::series_list(series)),
      data};
}

}  // namespace elsim::run
