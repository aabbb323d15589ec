// Shows the recoveries of the first run phase by phase, as a plot and as a trace.

#include <map>
#include <ranges>

#include <fmt/format.h>

#include "analysis/output/chrome_trace.hpp"
#include "analysis/output/gantt.hpp"
#include "analysis/output/words.hpp"
#include "analysis/run/run_report.hpp"

namespace elsim::run {
namespace {

constexpr std::size_t most_timeline_rows = 72;
/// The kind of span that follows the phases, in which the job trains while a copy is missing.
constexpr std::size_t unprotected_span = phase_count;
constexpr const char* unprotected_label = "training unprotected";

Seconds end_of_training(const study::RunLog& log, std::size_t stop) {
  return {stop + 1 < log.stops.size() ? log.stops[stop + 1].at_s : log.end_s};
}

/// Returns the spans of one of the log's stops, on the run's clock.
std::vector<output::Gantt::Span> spans_of(const study::RunLog& log, std::size_t index) {
  const study::RunLog::Stop& stop = log.stops[index];
  std::vector<output::Gantt::Span> spans;
  Seconds now{stop.at_s};
  for (const auto& [phase, seconds] : stop.spans) {
    spans.push_back({static_cast<std::size_t>(phase), now, now + Seconds{seconds}});
    now = spans.back().end;
  }
  const Seconds end = stop.protected_s >= 0 ? Seconds{stop.protected_s} : end_of_training(log, index);
  if (!stop.source.empty() && end > Seconds{stop.resumed_s})
    spans.push_back({unprotected_span, {stop.resumed_s}, end});
  return spans;
}

}  // namespace

output::Plot recovery_timeline_plot(const study::ScenarioInfo& about, const study::Comparison& comparison) {
  std::map<double, std::vector<output::Gantt::Row>> by_incident;
  Seconds longest_stop;
  for (const study::PolicyRuns& policy : comparison.policies) {
    for (std::size_t index = 0; policy.run_log != nullptr && index < policy.run_log->stops.size(); ++index) {
      const study::RunLog::Stop& stop = policy.run_log->stops[index];
      std::vector<output::Gantt::Row>& rows = by_incident[stop.trigger.at_s];
      if (rows.empty())
        rows.push_back(
            {fmt::format("{}: {}", to_text(Seconds{stop.trigger.at_s}), stop.trigger.text), {}, true});
      rows.push_back({policy.name, spans_of(*policy.run_log, index)});
      for (output::Gantt::Span& span : rows.back().spans) {
        span = {span.kind, span.start - Seconds{stop.at_s}, span.end - Seconds{stop.at_s}};
        if (span.kind != unprotected_span) longest_stop = std::max(longest_stop, span.end);
      }
    }
  }
  output::Gantt chart{"recovery_timeline", about.name + ": from each stop until the job is protected again",
                      "time since training stopped"};
  for (std::size_t phase = 0; phase < phase_count; ++phase)
    chart.kinds.push_back({output::phase_labels[phase], output::phase_colour(static_cast<Phase>(phase))});
  chart.kinds.push_back({unprotected_label, "#000000", -0.08, 0.08});
  const std::size_t shown = std::max<std::size_t>(most_timeline_rows / (comparison.policies.size() + 1), 1);
  for (const auto& [_, rows] : by_incident | std::views::take(shown))
    chart.rows.insert(chart.rows.end(), rows.begin(), rows.end());
  // A job that stays unprotected for hours would leave no room for the stops, so its line ends at the edge.
  for (output::Gantt::Row& row : chart.rows) {
    for (output::Gantt::Span& span : row.spans)
      span.end = std::min(span.end, std::max(3 * longest_stop, Seconds{60}));
  }
  return to_plot(chart);
}

std::string run_trace(const study::Comparison& comparison) {
  output::ChromeTrace trace;
  for (int order = 0; const study::PolicyRuns& policy : comparison.policies) {
    if (policy.run_log == nullptr) continue;
    const study::RunLog& log = *policy.run_log;
    const auto add = [&](const char* track, const std::string& name, Seconds start, Seconds end,
                         const output::Json& args) {
      trace.add(policy.name, order, track, name, start, end, args);
    };
    const output::Json nothing = output::Json::object();
    add("job", "training", {log.start_s}, {log.stops.empty() ? log.end_s : log.stops.front().at_s}, nothing);
    for (std::size_t index = 0; index < log.stops.size(); ++index) {
      const study::RunLog::Stop& stop = log.stops[index];
      const Seconds resumed{stop.source.empty() ? log.end_s : stop.resumed_s};
      add("stops", stop.trigger.text, {stop.at_s}, resumed, {{"explanation", stop.explanation}});
      for (const auto& [kind, start, end] : spans_of(log, index)) {
        const bool is_phase = kind != unprotected_span;
        add(is_phase ? "job" : "protection", is_phase ? output::phase_words[kind] : "unprotected", start, end,
            nothing);
      }
      add("job", "training", resumed, end_of_training(log, index), {{"from_step", stop.resumed_from}});
    }
    ++order;
  }
  return trace.text();
}

}  // namespace elsim::run
