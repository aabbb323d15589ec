// Builds the plots of `elsim trace`.

#include <span>

#include <fmt/format.h>

#include "analysis/trace/trace_report.hpp"

namespace elsim::trace {
namespace {

constexpr std::size_t most_trace_points = 2000;  // points in one line; more would not be visible

/// Returns a plot whose script sets the title and the labels of the axes, and then runs `commands`.
output::Plot labelled_plot(const std::string& name, const std::string& title, const std::string& x,
                           const std::string& y, const std::string& commands, const std::string& data) {
  const std::string labels =
      fmt::format("set title {}\nset xlabel {}\nset ylabel {}\nset grid ytics linestyle 100\n",
                  output::plot_title(title), output::gnuplot_string(x), output::gnuplot_string(y));
  return {name, output::preamble(name, 860, 440) + labels + commands, data};
}

std::size_t stride_for(std::size_t points) { return points / most_trace_points + 1; }

/// Forces whole-number ticks on a short axis, where gnuplot would use fractions.
std::string whole_ticks(const char* axis, double range) {
  return range < 8 ? fmt::format("set {}tics 1\n", axis) : "";
}

output::Plot nodes_up_plot(const TraceReport& report) {
  const Seconds span = to_seconds(report.trace().span);
  const output::TimeUnit unit = output::unit_for(span);
  const std::span<const TraceReport::Level> levels = report.levels;
  std::string data = fmt::format("# {}\tnodes up\n", unit.name);
  // When points are thinned out, keep the lowest of each group so that dips stay visible.
  for (std::size_t i = 0, stride = stride_for(levels.size()); i < levels.size(); i += stride) {
    const auto lowest = std::ranges::min(levels.subspan(i, std::min(stride, levels.size() - i)), {},
                                         &TraceReport::Level::nodes_up);
    data += fmt::format("{:.7g}\t{}\n", to_seconds(levels[i].at) / unit.size, lowest.nodes_up);
  }
  data += fmt::format("{:.7g}\t{}\n", span / unit.size, levels.back().nodes_up);
  const int range = report.trace().nodes - report.fewest_up();
  const double margin = std::max(0.1 * range, 0.5);
  const std::string commands = fmt::format(
      "set xrange [0:{:.7g}]\nset yrange [{:.7g}:{:.7g}]\n"
      "plot data using 1:2 with steps linewidth 1.5 linecolor '{}' notitle\n",
      span / unit.size, std::max(report.fewest_up() - margin, 0.0), report.trace().nodes + margin,
      output::policy_colour(2));
  const std::string title =
      fmt::format("{}: nodes were up {:.1f}% of the time", report.file.name, 100 * report.availability());
  return labelled_plot("nodes_up", title, unit.name, fmt::format("nodes up, of {}", report.trace().nodes),
                       whole_ticks("y", range) + commands, data);
}

output::Plot failures_plot(const TraceReport& report) {
  const Seconds span = to_seconds(report.trace().span);
  const output::TimeUnit unit = output::unit_for(span);
  const std::size_t count = report.failures.size();
  std::string data = fmt::format("# {}\tfailures so far\n0\t0\n", unit.name);
  for (std::size_t i = 0; i < count; i += stride_for(count))
    data += fmt::format("{:.7g}\t{}\n", to_seconds(report.failures[i]) / unit.size, i + 1);
  data += fmt::format("{:.7g}\t{}\n", span / unit.size, count);
  const std::string commands = fmt::format(R"(set xrange [0:{0:.7g}]
set yrange [0:{1} * 1.05]
set key left top reverse Left
plot data using 1:2 with steps linewidth 1.5 linecolor '{2}' title 'the trace', \
     x * {1} / {0:.7e} dashtype 2 linecolor '#777777' title 'a steady rate'
)",
                                           span / unit.size, count, output::policy_colour(2));
  return labelled_plot("failures", report.file.name + ": how steadily failures come", unit.name,
                       "failures so far", whole_ticks("y", report.failure_count()) + commands, data);
}

output::Plot bursts_plot(const TraceReport& report) {
  std::string data = "# nodes\tinterruptions\n";
  std::int64_t most = 0;
  for (const auto& [size, count] : report.bursts) {
    data += fmt::format("{}\t{}\n", size, count);
    most = std::max(most, count);
  }
  const int largest = report.bursts.rbegin()->first;
  const std::string labels =
      largest <= 40 ? ", \\\n     data using 1:2:2 with labels offset 0,0.7 notitle" : "";
  const std::string commands =
      whole_ticks("x", largest / 3.0) + whole_ticks("y", static_cast<double>(most)) +
      fmt::format(
          "set xrange [0.3:{} + 0.7]\nset yrange [0:{} * 1.12]\nset boxwidth 0.7\n"
          "plot data using 1:2 with boxes fillstyle solid linecolor '{}' notitle{}\n",
          largest, most, output::policy_colour(2), labels);
  return labelled_plot("bursts", report.file.name + ": how many nodes fail together",
                       "nodes lost within a minute", "interruptions", commands, data);
}

/// Returns a gnuplot expression for the percentage of repairs that have finished after x units of time.
std::string fitted_share(const faults::Duration& repair, Seconds unit) {
  if (repair.distribution == faults::Duration::Distribution::fixed)
    return fmt::format("100 * (x >= {:e})", repair.mean / unit);
  if (repair.distribution == faults::Duration::Distribution::exponential)
    return fmt::format("100 * (1 - exp(-x / {:e}))", repair.mean / unit);
  return fmt::format("100 * norm(log(x / {:e}) / {:e})", repair.median / unit,
                     std::sqrt(2 * std::log(repair.mean / repair.median)));
}

output::Plot repairs_plot(const TraceReport& report) {
  const std::vector<Time>& repairs = report.repairs;
  const output::TimeUnit unit = output::unit_for(report.repair_quantile(0.5));
  const auto in_units = [&](Time time) { return to_seconds(time) / unit.size; };
  const auto percent = [&](std::size_t count) {
    return 100 * static_cast<double>(count) / static_cast<double>(repairs.size());
  };
  // Repairs that take no time cannot be shown on a logarithmic axis, so they set the line's starting height.
  const std::size_t instant = std::ranges::count(repairs, Time{});
  const double least = in_units(repairs[instant]) / 2;
  const double most = in_units(repairs.back()) * 2;
  std::string data =
      fmt::format("# {}\tpercent repaired\n{:.7g}\t{:.4g}\n", unit.name, least, percent(instant));
  for (std::size_t i = instant; i < repairs.size(); i += stride_for(repairs.size()))
    data += fmt::format("{:.7g}\t{:.4g}\n", in_units(repairs[i]), percent(i + 1));
  data += fmt::format("{:.7g}\t100\n", most);
  const std::string fitted = fitted_share(report.fit.front().duration, unit.size);
  const std::string commands =
      fmt::format(R"(set logscale x
set format x '%g'
set samples 500
set xrange [{:.7g}:{:.7g}]
set yrange [0:102]
set key left top reverse Left
plot data using 1:2 with steps linewidth 1.5 linecolor '{}' title 'the trace', \
     {} dashtype 2 linewidth 1.5 linecolor '{}' title 'fitted'
)",
                  least, most, output::policy_colour(2), fitted, output::policy_colour(1));
  return labelled_plot(
      "repairs",
      report.file.name + ": half of the repairs take at most " + to_text(report.repair_quantile(0.5)),
      fmt::format("{} since the failure", unit.name), "repaired (%)", commands, data);
}

}  // namespace

std::vector<output::Plot> trace_plots(const TraceReport& report) {
  std::vector<output::Plot> plots{nodes_up_plot(report)};
  if (report.fit.empty()) return plots;
  plots.push_back(failures_plot(report));
  plots.push_back(bursts_plot(report));
  if (!report.repairs.empty() && report.repairs.back() > Time{}) plots.push_back(repairs_plot(report));
  return plots;
}

}  // namespace elsim::trace
