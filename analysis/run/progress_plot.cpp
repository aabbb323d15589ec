// Builds the plot of training progress over time, for the first run of each policy.

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>

#include <fmt/format.h>

#include "analysis/run/run_report.hpp"

namespace elsim::run {
namespace {

constexpr std::size_t most_labelled = 10;
constexpr std::size_t most_marked = 2000;
constexpr double headroom = 1.08;

/// A vertex of a policy's progress line.
struct Corner {
  Seconds at;
  double steps = 0;  // in steps of the global batch, so a step with a smaller batch counts for less
};

/// Converts state versions to work done, in steps of the global batch. Work grows linearly between two stops.
class Work {
 public:
  double advance(state::Version to, double batch_share) {
    const auto [version, steps] = *at_stops_.rbegin();
    return at_stops_[to] = steps + batch_share * static_cast<double>(to - version);
  }

  double go_back(state::Version to) {
    const auto after = at_stops_.upper_bound(to);
    const auto [version, steps] = *std::prev(after);
    if (after == at_stops_.end()) return steps;
    const double share = (after->second - steps) / static_cast<double>(after->first - version);
    at_stops_.erase(after, at_stops_.end());
    return advance(to, share);
  }

 private:
  std::map<state::Version, double> at_stops_{{0, 0}};
};

Seconds first_elapsed(const study::PolicyRuns& policy) { return {(*policy.runs.front())["elapsed_s"]}; }

/// Returns the line of steps kept. It rises until each stop, drops by the work that was lost, and stays level
/// until training resumes.
std::vector<Corner> corners_of(const study::PolicyRuns& policy) {
  std::vector<Corner> corners{{}, {{policy.run_log->start_s}}};
  Work work;
  for (const study::RunLog::Stop& stop : policy.run_log->stops) {
    corners.push_back({{stop.at_s}, work.advance(stop.stopped_at, stop.batch_share)});
    if (stop.source.empty()) continue;
    const double kept = work.go_back(stop.resumed_from);
    corners.insert(corners.end(), {{{stop.at_s}, kept}, {{stop.resumed_s}, kept}});
  }
  const double reference_step = policy.start->reference_step_s;
  const double useful = (*policy.runs.front())[Phase::useful];
  corners.push_back({first_elapsed(policy), reference_step > 0 ? std::round(useful / reference_step) : 0});
  return corners;
}

struct Marks {
  std::string lines;
  std::string labels;
};

/// Marks the incidents. If there are few, each gets a line through the panel and a label; otherwise each gets
/// a tick at the top.
Marks marks_of(std::vector<study::RunLog::Mark> shown, Seconds end, output::TimeUnit unit) {
  shown.resize(std::min(shown.size(), most_marked));
  const bool few = shown.size() <= most_labelled;
  Marks marks;
  for (const study::RunLog::Mark& mark : shown) {
    const double x = mark.at_s / unit.size.value;
    const int style = mark.planned ? 102 : 101;
    marks.lines += fmt::format("set arrow from {0:.6g}, graph {1} to {0:.6g}, graph 1 nohead linestyle {2}\n",
                               x, few ? 0 : 0.95, style);
    if (!few) continue;
    // The progress line runs diagonally, so early labels go at the top and late ones at the bottom.
    marks.labels += fmt::format(
        "set label {} at {:.6g}, graph {} rotate by 90 offset -1,0 font ',10' textcolor linestyle {}\n",
        output::gnuplot_string(mark.text), x, 5 * mark.at_s < 3 * end.value ? "0.98 right" : "0.02 left",
        style);
  }
  return marks;
}

}  // namespace

output::Plot progress_plot(const study::ScenarioInfo& about, const study::Comparison& comparison) {
  const Seconds reference_step{comparison.policies.front().start->reference_step_s};
  const auto behind = [&](Corner corner) { return corner.at - reference_step * corner.steps; };
  Seconds longest;
  std::vector<study::RunLog::Mark> incidents;  // taken from the longest run
  double most_steps = 1;
  Seconds least_behind;
  Seconds furthest_behind{1};
  for (const study::PolicyRuns& policy : comparison.policies) {
    if (policy.run_log == nullptr) continue;
    if (first_elapsed(policy) > longest) incidents = policy.run_log->marks;
    longest = std::max(longest, first_elapsed(policy));
    for (const Corner corner : corners_of(policy)) {
      most_steps = std::max(most_steps, corner.steps);
      least_behind = std::min(least_behind, behind(corner));
      furthest_behind = std::max(furthest_behind, behind(corner));
    }
  }
  const output::TimeUnit unit = output::unit_for(longest);
  const output::TimeUnit lag_unit = output::unit_for(furthest_behind - least_behind);

  std::string data;
  std::vector<std::string> lines;
  for (std::size_t index = 0; index < comparison.policies.size(); ++index) {
    const study::PolicyRuns& policy = comparison.policies[index];
    if (policy.run_log == nullptr) continue;
    data += fmt::format("# policy {}\n# {}\tsteps\t{} behind\n", policy.name, unit.name, lag_unit.name);
    for (const Corner corner : corners_of(policy)) {
      data += fmt::format("{:.8g}\t{:.10g}\t{:.8g}\n", corner.at / unit.size, corner.steps,
                          behind(corner) / lag_unit.size);
    }
    data += "\n\n";
    const std::size_t style = output::policy_style(study::names_in(comparison), index);
    lines.push_back(fmt::format(
        "data index {} using 1:y with lines linewidth 1.8 linecolor '{}' dashtype {} title {}", lines.size(),
        output::policy_colour(style), output::policy_dashes(style), output::gnuplot_string(policy.name)));
  }
  if (lines.empty()) lines.emplace_back("0 notitle");
  lines.emplace_back("keyentry with lines linestyle 101 title 'failure'");
  lines.emplace_back("keyentry with lines linestyle 102 title 'resize'");

  const Marks marks = marks_of(incidents, longest, unit);
  const std::string title =
      fmt::format("{}: progress{}", about.name, comparison.runs > 1 ? " of the first run" : "");
  const output::KeyedCanvas canvas(study::names_in(comparison));
  const std::string script =
      canvas.preamble("progress", 660) +
      fmt::format(R"(set style line 101 linecolor '#B2182B' linewidth 1 dashtype (4,4)
set style line 102 linecolor '#666666' linewidth 1 dashtype (1,4)
set multiplot
set lmargin at screen {left:.3f}
set grid ytics linestyle 100
set xrange [0:{end:.8g}]
set yrange [0:{most_steps}]
{marks}
set title {title}
set tmargin at screen 0.93
set bmargin at screen 0.55
set format x ''
set ylabel 'steps kept, in whole batches'
unset key
{labels}y = 2
plot {lines}

unset title
unset label
set tmargin at screen 0.51
set bmargin at screen 0.08
set format x '%g'
set yrange [{least_lag:.6g}:{most_lag:.6g}]
set xlabel 'time ({unit})'
set ylabel 'behind an undisturbed job ({lag_unit})'
y = 3
replot

# A key is no taller than its panel, so it gets an empty one of its own.
unset arrow
unset border
unset tics
unset xlabel
unset ylabel
set tmargin at screen 0.93
set yrange [-2:-1]
{key}y = 2
replot
unset multiplot
)",
                  fmt::arg("end", std::max(longest / unit.size, 1e-9)), fmt::arg("marks", marks.lines),
                  fmt::arg("left", canvas.share(106)), fmt::arg("key", canvas.key("screen 0.93")),
                  fmt::arg("title", output::plot_title(title)), fmt::arg("labels", marks.labels),
                  fmt::arg("lines", output::series_list(lines)), fmt::arg("unit", unit.name),
                  fmt::arg("most_steps", headroom * most_steps),
                  fmt::arg("least_lag", headroom * (least_behind / lag_unit.size)),
                  fmt::arg("most_lag", headroom * (furthest_behind / lag_unit.size)),
                  fmt::arg("lag_unit", lag_unit.name));
  return {"progress", script, data};
}

}  // namespace elsim::run
