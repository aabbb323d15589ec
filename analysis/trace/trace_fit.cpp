// Fits failure rates, burst sizes and a distribution of repair times to a trace of failures.

#include <numbers>
#include <numeric>

#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/tools/minima.hpp>

#include "analysis/trace/trace_report.hpp"

namespace elsim::trace {
namespace {

using faults::Fault;

constexpr std::int64_t most_listed_sizes = 10;
constexpr std::size_t most_fitted_outages = 100'000;
constexpr double fewest_for_shape = 30;     // failures needed to fit a Weibull shape
constexpr double likelihood_margin = 1.92;  // half the 95% quantile of chi-squared with 1 degree of freedom

/// An interval during which a node was up.
struct Uptime {
  double length = 0;    // in multiples of the mean uptime
  bool fresh = false;   // whether it began with a repair, and not at an unknown age
  bool failed = false;  // whether it ended with a failure, and not with the end of the trace
  int nodes = 1;
};

/// Returns the uptimes of the nodes. For a long trace it samples only some of the nodes.
std::vector<Uptime> uptimes_of(const faults::FailureTrace& trace, Seconds mean) {
  const int stride = static_cast<int>(trace.outages.size() / most_fitted_outages) + 1;
  std::vector<Uptime> uptimes;
  int untouched = 0;
  for (int node = 0; node < trace.nodes; node += stride) {
    const auto outages = std::ranges::equal_range(trace.outages, node, {}, &faults::Outage::node);
    Time since = faults::before_start;
    const auto add = [&](Time until, bool failed) {
      uptimes.push_back({to_seconds(until - since) / mean, since != faults::before_start, failed});
    };
    for (const faults::Outage& outage : outages) {
      if (outage.is_failure()) add(outage.start, true);
      since = outage.end;
    }
    if (outages.empty()) {
      ++untouched;
    } else if (since < trace.span) {
      add(trace.span, false);
    }
  }
  uptimes.push_back({to_seconds(trace.span) / mean, false, false, untouched});
  return uptimes;
}

/// Returns the log-likelihood of the uptimes under a Weibull distribution with mean 1. Nodes are assumed to
/// be of all ages when the trace starts.
double log_likelihood(const std::vector<Uptime>& uptimes, double shape) {
  const double scale = 1 / std::tgamma(1 + 1 / shape);
  double sum = 0;
  for (const Uptime& uptime : uptimes) {
    const double hazard = std::pow(uptime.length / scale, shape);
    if (!uptime.fresh && !uptime.failed) {
      sum += uptime.nodes * std::log(std::max(boost::math::gamma_q(1 / shape, hazard), 1e-300));
      continue;
    }
    sum -= hazard;
    if (uptime.fresh && uptime.failed)
      sum += std::log(shape / scale) + (shape - 1) * std::log(uptime.length / scale);
  }
  return sum;
}

/// Returns the maximum-likelihood Weibull shape, or 1 if the trace cannot distinguish the shape from 1.
double fit_shape(const TraceReport& report) {
  if (report.trace().identity == faults::FailureTrace::Identity::count ||
      report.failure_count() < fewest_for_shape)
    return 1;
  const std::vector<Uptime> uptimes = uptimes_of(report.trace(), report.time_up / report.failure_count());
  const auto [shape, cost] = boost::math::tools::brent_find_minima(
      [&](double tried) { return -log_likelihood(uptimes, tried); }, 0.2, 5.0, 12);
  return -cost - log_likelihood(uptimes, 1) > likelihood_margin ? std::round(shape * 100) / 100 : 1;
}

faults::Duration fit_repair(const TraceReport& report) {
  using enum faults::Duration::Distribution;
  if (report.repairs.empty()) return {fixed, to_seconds(longest_run)};
  // Outages that outlast the trace add their downtime too. Otherwise the mean would miss the long ones.
  Seconds down;
  for (const faults::Outage& outage : report.trace().outages) {
    if (outage.is_failure()) down += to_seconds(std::min(outage.end, report.trace().span) - outage.start);
  }
  const Seconds mean = down / static_cast<double>(report.repairs.size());
  const Seconds median = report.repair_quantile(0.5);
  if (median >= mean * 0.99) return {fixed, mean};
  const double skew = median / mean;
  if (skew == 0 || std::abs(skew - std::numbers::ln2) < 0.05) return {exponential, mean};
  return {lognormal, mean, median};
}

/// Sorts the bursts by size, splits them into up to ten equal groups, and returns the mean size of each
/// group.
std::vector<int> typical_sizes(const TraceReport& report) {
  std::vector<int> sizes;
  for (const auto& [size, count] : report.bursts) sizes.insert(sizes.end(), size > 1 ? count : 0, size);
  const std::int64_t parts = std::min(std::ssize(sizes), most_listed_sizes);
  std::vector<int> typical;
  for (std::int64_t part = 0; part < parts; ++part) {
    const auto first = sizes.begin() + part * std::ssize(sizes) / parts;
    const auto last = sizes.begin() + (part + 1) * std::ssize(sizes) / parts;
    typical.push_back(
        static_cast<int>(std::lround(std::accumulate(first, last, 0.0) / static_cast<double>(last - first))));
  }
  if (typical.front() == typical.back()) typical.resize(1);
  return typical;
}

}  // namespace

std::vector<Fault> fit_faults(const TraceReport& report) {
  std::vector<Fault> faults;
  if (report.time_up < Seconds{1e-3}) return faults;
  const auto lone = static_cast<double>(report.lone_failures());
  const double in_bursts = report.failure_count() - lone;
  const faults::Duration repair = fit_repair(report);
  if (lone > 0) faults.push_back({Fault::Kind::node, report.time_up / lone, fit_shape(report), repair});
  if (in_bursts > 0)
    faults.push_back({Fault::Kind::burst, report.time_up / in_bursts, 1, repair, {}, typical_sizes(report)});
  return faults;
}

}  // namespace elsim::trace
