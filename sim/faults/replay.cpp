#include "sim/faults/replay.hpp"

#include <boost/random/uniform_int_distribution.hpp>

#include "sim/base/lists.hpp"

namespace elsim::faults {
namespace {

template <class Integer>
Integer draw_below(Integer limit, RandomStream& stream) {
  return boost::random::uniform_int_distribution<Integer>(0, limit - 1)(stream);
}

int take_any(std::vector<int>& nodes, RandomStream& stream) {
  std::swap(nodes[draw_below(nodes.size(), stream)], nodes.back());
  const int node = nodes.back();
  nodes.pop_back();
  return node;
}

std::vector<int> first_nodes(int count) {
  std::vector<int> nodes = numbers_below(count);
  return nodes;
}

/// Assigns the outages of a count-only trace to random nodes, keeping the number of nodes up at every time.
/// Any node that is up may fail, and the node that has been down longest returns first.
std::vector<Outage> with_drawn_victims(const FailureTrace& trace, RandomStream& stream) {
  std::vector<Outage> outages = trace.outages;
  std::ranges::sort(outages, {}, &Outage::end);
  std::vector<Time> starts(outages.size());
  std::ranges::transform(outages, starts.begin(), &Outage::start);
  std::ranges::sort(starts);
  std::vector<int> up = first_nodes(trace.nodes);
  std::size_t back = 0;
  for (std::size_t i = 0; i < outages.size(); ++i) {
    for (; outages[back].end < starts[i]; ++back) up.push_back(outages[back].node);
    outages[i].node = take_any(up, stream);
    outages[i].start = starts[i];
  }
  std::ranges::sort(outages);
  return outages;
}

/// Chooses `count` of the trace's nodes. If the trace gives node positions, the choice is a consecutive
/// range, so that neighbours stay neighbours.
std::vector<int> draw_nodes(const FailureTrace& trace, int count, RandomStream& stream) {
  std::vector<int> chosen(count);
  if (trace.identity == FailureTrace::Identity::place) {
    const int first = count < trace.nodes ? draw_below(trace.nodes, stream) : 0;
    for (int i = 0; i < count; ++i) chosen[i] = (first + i) % trace.nodes;
  } else {
    std::vector<int> left = first_nodes(trace.nodes);
    for (int& node : chosen) node = take_any(left, stream);
  }
  return chosen;
}

}  // namespace

Time TraceSpec::length() const {
  return repeats ? never : std::max(trace->span, to_time(to_seconds(trace->span) / rate_scale));
}

Replay::Replay(const TraceSpec& spec, int nodes, RandomStream stream) : spec_(&spec) {
  const FailureTrace& trace = *spec.trace;
  if (trace.identity == FailureTrace::Identity::count) drawn_ = with_drawn_victims(trace, stream);
  const std::span<const Outage> outages =
      trace.identity == FailureTrace::Identity::count ? drawn_ : trace.outages;
  cursors_.reserve(nodes);
  for (int first = 0; first < nodes; first += trace.nodes) {
    const Time shift{first == 0 ? 0 : draw_below(trace.span.count(), stream)};
    for (const int node : draw_nodes(trace, std::min(trace.nodes, nodes - first), stream)) {
      const std::span<const Outage> own = std::ranges::equal_range(outages, node, {}, &Outage::node);
      const auto next = std::ranges::lower_bound(own, shift, {}, &Outage::end);
      cursors_.push_back({own, static_cast<std::size_t>(next - own.begin()), to_seconds(-shift)});
    }
  }
}

Time Replay::on_job_clock(const NodeCursor& cursor, Time time) const {
  if (cursor.repeat_start == Seconds{} && spec_->rate_scale == 1) return time;
  return to_time(std::max((cursor.repeat_start + to_seconds(time)) / spec_->rate_scale, Seconds{-1}));
}

std::optional<Outage> Replay::next(int node) {
  NodeCursor& cursor = cursors_[node];
  const Time span = spec_->trace->span;
  if (cursor.outages.empty()) return std::nullopt;
  // Repeating the trace must not invent failures, so later repetitions skip an outage that was already in
  // progress when the trace began.
  if (cursor.next == cursor.outages.size()) {
    const bool last_round = on_job_clock(cursor, span) >= spec_->length();
    if (last_round || !cursor.outages.back().is_failure()) return std::nullopt;
    cursor.next = cursor.outages.front().is_failure() ? 0 : 1;
    cursor.repeat_start += to_seconds(span);
  }
  const Outage& outage = cursor.outages[cursor.next++];
  const Time start = outage.is_failure() ? on_job_clock(cursor, outage.start) : before_start;
  if (start > spec_->length() || start >= never) return std::nullopt;
  const bool stays_down = outage.end == never && on_job_clock(cursor, span) >= spec_->length();
  return Outage{node, std::max(start, before_start),
                stays_down ? never : on_job_clock(cursor, std::min(outage.end, span))};
}

}  // namespace elsim::faults
