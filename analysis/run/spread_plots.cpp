// Builds the plots that need several runs: the differences between policies, and the distribution of finish
// times.

#include <algorithm>

#include <fmt/format.h>

#include "analysis/run/run_report.hpp"

namespace elsim::run {

output::Plot differences_plot(const study::ScenarioInfo& about, const study::Comparison& comparison,
                              const study::PolicyRuns& base, study::Column column) {
  std::string data = "# row\tpoints\tlow\thigh\n";
  std::string labels;
  std::vector<std::string> series;
  double left = 0;
  double right = 0;
  int margin = 0;
  for (std::size_t index = 0; index < comparison.policies.size(); ++index) {
    const study::PolicyRuns& policy = comparison.policies[index];
    if (policy.runs.empty()) continue;
    const study::Mean lead = policy.lead_over(base, column);
    const std::size_t row = series.size();
    data += fmt::format("# policy {}\n{}\t{:.6g}\t{:.6g}\t{:.6g}\n\n\n", policy.name, row, 100 * lead.value,
                        100 * lead.low(), 100 * lead.high());
    labels += fmt::format("set label {} at graph 0, first {} right offset -1,0\n",
                          output::gnuplot_string(policy.name), row);
    if (&policy != &base)
      labels += fmt::format("set label '{}' at graph 1, first {} offset 1,0 textcolor '#444444'\n",
                            study::points_text(lead), row);
    const std::size_t style = output::policy_style(study::names_in(comparison), index);
    series.push_back(fmt::format(
        "data index {} using 2:1:3:4 with xerrorbars pointtype 7 pointsize 0.7 linewidth 2 linecolor '{}'",
        row, output::policy_colour(style)));
    left = std::min(left, 100 * lead.low());
    right = std::max(right, 100 * lead.high());
    margin = std::max(margin, output::margin_for(policy.name));
  }
  const double room = std::max(0.04 * (right - left), 0.001);
  const int rows = static_cast<int>(series.size());
  const int width = std::max(output::least_width, margin + 680);
  const std::string script =
      fmt::format(R"(set title {}
set xlabel 'difference in {}, run by run (percentage points, with its 95% interval)'
set lmargin at screen {:.3f}
set rmargin at screen 0.86
set xrange [{:.6g}:{:.6g}]
set yrange [{}:-0.6]
unset ytics
unset key
set grid xtics linestyle 100
set yzeroaxis linetype -1 linecolor '#444444' dashtype (4,4)
{}plot {}
)",
                  output::plot_title(fmt::format("{}: each policy against {}", about.name, base.name)),
                  column->name, static_cast<double>(margin) / width, left - room, right + room, rows - 0.4,
                  labels, output::series_list(series));
  return {"differences", output::preamble("differences", width, 120 + 28 * rows) + script, data};
}

output::Plot finish_plot(const study::ScenarioInfo& about, const study::Comparison& comparison) {
  constexpr std::size_t most_finish_corners = 400;
  std::vector<std::vector<double>> times(comparison.policies.size());
  double soonest = to_seconds(never).value;
  double latest = 0;
  for (std::size_t index = 0; index < times.size(); ++index) {
    for (const study::RunRecord* run : comparison.policies[index].runs) {
      if (!run->stalled.empty()) continue;
      times[index].push_back((*run)["elapsed_s"]);
      soonest = std::min(soonest, times[index].back());
      latest = std::max(latest, times[index].back());
    }
    std::ranges::sort(times[index]);
  }
  const output::TimeUnit unit = output::unit_for({latest});
  const double room = std::max(0.04 * (latest - soonest), 1e-3 * latest);

  std::string data;
  std::vector<std::string> series;
  for (std::size_t index = 0; index < times.size(); ++index) {
    const std::vector<double>& own = times[index];
    if (own.empty()) continue;
    const std::string& name = comparison.policies[index].name;
    data += fmt::format("# policy {}\n# {}\tfinished (%)\n{:.8g}\t0\n", name, unit.name,
                        own.front() / unit.size.value);
    for (std::size_t run = 0; run < own.size(); ++run) {
      if ((own.size() - 1 - run) % (own.size() / most_finish_corners + 1) != 0) continue;
      data += fmt::format("{:.8g}\t{:.6g}\n", own[run] / unit.size.value,
                          100.0 * static_cast<double>(run + 1) / comparison.runs);
    }
    data += "\n\n";
    const std::size_t style = output::policy_style(study::names_in(comparison), index);
    series.push_back(fmt::format("data index {} with steps linewidth 1.8 linecolor '{}' dashtype {} title {}",
                                 series.size(), output::policy_colour(style), output::policy_dashes(style),
                                 output::gnuplot_string(name)));
  }
  const output::KeyedCanvas canvas(study::names_in(comparison));
  const std::string script = fmt::format(R"(set title {}
set xlabel 'time ({})'
set ylabel 'runs that have finished (%)'
set xrange [{:.8g}:{:.8g}]
set yrange [0:103]
set grid linestyle 100
plot {}
)",
                                         output::plot_title(about.name + ": when the job finishes"),
                                         unit.name, (soonest - room) / unit.size.value,
                                         (latest + room) / unit.size.value, output::series_list(series));
  return {"finish", canvas.preamble("finish", 420) + canvas.key() + script, data};
}

}  // namespace elsim::run
