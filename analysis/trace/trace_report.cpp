#include "analysis/trace/trace_report.hpp"

#include <utility>

namespace elsim::trace {
namespace {

std::vector<TraceReport::Level> levels_of(const faults::FailureTrace& trace,
                                          const std::vector<Time>& failures) {
  int up = trace.nodes;
  std::vector<Time> ends;
  for (const faults::Outage& outage : trace.outages) {
    if (!outage.is_failure()) --up;
    if (outage.end != never) ends.push_back(outage.end);
  }
  std::ranges::sort(ends);
  std::vector<TraceReport::Level> levels;
  levels.reserve(failures.size() + ends.size() + 1);
  auto failure = failures.begin();
  auto end = ends.begin();
  for (Time now{}; now != never;) {
    for (; failure != failures.end() && *failure == now; ++failure) --up;
    for (; end != ends.end() && *end == now; ++end) ++up;
    levels.push_back({now, up});
    now = std::min(failure != failures.end() ? *failure : never, end != ends.end() ? *end : never);
  }
  return levels;
}

std::int64_t count_close(const std::vector<Time>& failures) {
  const auto follows = [&](std::size_t i) {
    return i > 0 && i < failures.size() && failures[i] - failures[i - 1] < faults::burst_length;
  };
  std::int64_t count = 0;
  for (std::size_t i = 0; i < failures.size(); ++i) {
    if (follows(i) || follows(i + 1)) ++count;
  }
  return count;
}

}  // namespace

double TraceReport::per_1000_node_days() const {
  return 1000 * failure_count() / trace().nodes / (to_seconds(trace().span) / Seconds{86400});
}

Seconds TraceReport::repair_quantile(double share) const {
  const double place = share * static_cast<double>(repairs.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const Time step = repairs[std::min(below + 1, repairs.size() - 1)] - repairs[below];
  return to_seconds(repairs[below]) + to_seconds(step) * (place - std::floor(place));
}

Seconds TraceReport::mean_repair() const {
  Seconds sum;
  for (const Time repair : repairs) sum += to_seconds(repair);
  return sum / static_cast<double>(repairs.size());
}

TraceReport report_trace(scenario::TraceFile file) {
  TraceReport report{std::move(file)};
  const faults::FailureTrace& trace = report.trace();
  report.failures = trace.failure_times();
  const std::vector<faults::Burst> bursts = faults::bursts_of(report.failures);
  for (const faults::Burst& burst : bursts) ++report.bursts[burst.size];
  report.interruptions = std::ssize(bursts);
  report.close_failures = count_close(report.failures);
  report.levels = levels_of(trace, report.failures);
  for (const faults::Outage& outage : trace.outages) {
    if (outage.is_failure() && outage.end != never) report.repairs.push_back(outage.end - outage.start);
  }
  std::ranges::sort(report.repairs);
  report.time_up = trace.node_time_up();
  report.fit = fit_faults(report);
  return report;
}

}  // namespace elsim::trace
