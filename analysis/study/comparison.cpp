#include "analysis/study/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "analysis/study/collect.hpp"

namespace elsim::study {

std::vector<double> PolicyRuns::sample(Column column) const {
  std::vector<double> values = collect(runs, [&](const RunRecord* run) { return (*run)[column]; });
  return column->unit == Unit::share ? weighted(std::move(values), sample("elapsed_s")) : values;
}

Mean PolicyRuns::lead_over(const PolicyRuns& other, Column column) const {
  return paired_difference(sample(column), other.sample(column));
}

std::optional<std::string> PolicyRuns::stalled() const {
  for (const RunRecord* run : runs) {
    if (!run->stalled.empty()) return run->stalled;
  }
  return std::nullopt;
}

std::optional<Seconds> PolicyRuns::finish(double share) const {
  std::vector<double> times = sample("elapsed_s");
  for (std::size_t run = 0; run < runs.size(); ++run) {
    if (!runs[run]->stalled.empty()) times[run] = std::numeric_limits<double>::infinity();
  }
  const double time = quantile_of(times, share);
  return std::isfinite(time) ? std::optional(Seconds{time}) : std::nullopt;
}

std::optional<double> PolicyRuns::fallback_rate() const {
  const double stored = mean(state::Source::checkpoint).value + mean(state::Source::scratch).value;
  const double all = stored + mean(state::Source::peer).value + mean(state::Source::replica).value;
  return start->uses_memory && all > 0 ? std::optional(stored / all) : std::nullopt;
}

double PolicyRuns::share_in(std::initializer_list<Column> columns) const {
  double time = 0;
  for (const Column column : columns) time += mean(column).value;
  return time == 0 ? 0 : time / mean("elapsed_s").value;
}

double PolicyRuns::layout_gain() const {
  double gain = 0;
  double elapsed = 0;
  for (const RunRecord* run : runs) {
    // Old journals have no Evidence. They give only the net gain, which a growing job may owe to its new
    // nodes.
    const double net = start->grows ? 0 : std::max(-(*run)[Phase::degraded], 0.0);
    gain += run->evidence ? run->evidence->layout_gain_s : net;
    elapsed += (*run)["elapsed_s"];
  }
  return gain == 0 ? 0 : gain / elapsed;
}

std::optional<std::string> PolicyRuns::gain_by_losing() const {
  constexpr double noticeable_gain = 0.001;
  if (layout_gain() < noticeable_gain) return std::nullopt;
  std::string keys;
  for (const RunRecord* run : runs) {
    if (keys.empty() && run->evidence) keys = run->evidence->faster_keys;
  }
  return fmt::format(
      "losing nodes looks like a gain, since only then does it leave its first layout for a faster one{}; "
      "start from such a layout, which 'elsim plan' helps to find",
      keys.empty() ? "" : " (" + keys + ")");
}

std::optional<double> PolicyRuns::cost_per_billion_tokens() const {
  const double tokens = mean("tokens").value;
  return tokens > 0 ? std::optional(mean("cost").value / tokens * 1e9) : std::nullopt;
}

Comparison compare(const Point& point, const Records& records, int end, int first) {
  Comparison comparison{.runs = end - first, .random = point.random};
  for (const Case& each : point.cases) {
    const CaseRecord& record = records.at(each.key);
    if (!record.start) throw std::logic_error("a policy was compared before it was run");
    PolicyRuns series{each.name, &*record.start, {}, record.run_log ? &*record.run_log : nullptr};
    for (int run = first; run < end && series.start->infeasible.empty(); ++run)
      series.runs.push_back(&record.runs.at(run));
    comparison.policies.push_back(std::move(series));
  }
  return comparison;
}

std::vector<std::string> names_in(const Comparison& comparison) {
  return collect(comparison.policies, &PolicyRuns::name);
}

std::vector<std::string> warnings_of(const Comparison& comparison) {
  std::vector<std::string> all;
  for (const PolicyRuns& policy : comparison.policies) {
    std::vector<std::string> own = policy.start->warnings;
    if (!policy.start->overload.empty()) own.push_back(policy.start->overload);
    if (const std::optional<std::string> gain = policy.gain_by_losing()) own.push_back(*gain);
    for (const std::string& warning : own) all.push_back(fmt::format("policy {}: {}", policy.name, warning));
  }
  return all;
}

}  // namespace elsim::study
