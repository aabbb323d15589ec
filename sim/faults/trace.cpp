#include "sim/faults/trace.hpp"

#include <utility>

namespace elsim::faults {

Seconds FailureTrace::node_time_up() const {
  Seconds up = to_seconds(span) * nodes;
  for (const Outage& outage : outages)
    up = up - to_seconds(std::min(outage.end, span) - std::max(outage.start, Time{}));
  return std::max(up, Seconds{});
}

std::vector<Time> FailureTrace::failure_times() const {
  std::vector<Time> times;
  times.reserve(outages.size());
  for (const Outage& outage : outages) {
    if (outage.is_failure()) times.push_back(outage.start);
  }
  std::ranges::sort(times);
  return times;
}

FailureTrace FailureTrace::window(Time from, Time to) && {
  std::erase_if(outages, [&](const Outage& outage) {
    return outage.start > to || ((!outage.is_failure() || outage.start < from) && outage.end <= from);
  });
  for (Outage& outage : outages) {
    outage.start = !outage.is_failure() || outage.start < from ? before_start : outage.start - from;
    outage.end = outage.end > to ? never : outage.end - from;
  }
  span = to - from;
  return std::move(*this);
}

std::vector<Burst> bursts_of(std::span<const Time> failure_times) {
  std::vector<Burst> bursts;
  for (const Time at : failure_times) {
    if (!bursts.empty() && at - bursts.back().at < burst_length) {
      ++bursts.back().size;
    } else {
      bursts.push_back({at});
    }
  }
  return bursts;
}

}  // namespace elsim::faults
