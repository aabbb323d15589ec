#include "sim/scenario/trace/outages.hpp"

#include <queue>
#include <span>
#include <tuple>
#include <utility>

namespace elsim::scenario {
namespace {

using Events = std::span<const TraceLog::Event>;

/// Converts one node's events, which must be sorted by time, into outages.
void add_outages_of_node(Events events, const TraceLog& log, NamedOutages& result) {
  const int node = events.front().node;
  const auto balance = [](Events some) {
    return std::transform_reduce(some.begin(), some.end(), 0, std::plus(),
                                 std::mem_fn(&TraceLog::Event::change));
  };
  // If the "down" and "up" rows do not pair up, a second "down" repeats the first and is not a separate
  // fault. If the node's first event is an "up", its "down" happened before the log began.
  const int opening = balance(std::ranges::equal_range(events, events.front().at, {}, &TraceLog::Event::at));
  const bool paired = log.pairs_faults || balance(events) == std::min(opening, 0);
  const int most_faults = paired ? static_cast<int>(events.size()) : 1;
  std::vector<faults::Outage>& outages = result.outages;
  int faults = 0;
  for (bool first = true; !events.empty(); first = false) {
    const Time now = events.front().at;
    int change = 0;
    for (; !events.empty() && events.front().at == now; events = events.subspan(1))
      change += events.front().change;
    const bool arrives = first && (change < 0 || (change == 0 && log.starts_empty));

    if (arrives) {
      outages.push_back({node, faults::before_start});
      faults = 1;
    }
    if (faults == 0 && change >= 0) outages.push_back({node, now});
    const int after = std::clamp(faults + change, 0, most_faults);
    result.ignored += std::abs(faults + change - after);
    if (after == 0 && (faults > 0 || change == 0)) outages.back().end = now;
    faults = after;
  }
}

/// Returns whether nodes are replaced under new names. That requires two of three signs: the log uses the
/// words "add" and "remove", every name first appears by arriving, and no name returns after leaving.
bool are_replaced(const std::vector<faults::Outage>& outages, bool starts_empty) {
  const auto arrivals = std::ranges::count(outages, false, &faults::Outage::is_failure);
  const bool all_arrive = arrivals == outages.back().node + 1;
  const bool none_returns = std::ranges::none_of(
      outages, [](const faults::Outage& outage) { return outage.is_failure() && outage.end != never; });
  return starts_empty ? all_arrive || none_returns : all_arrive && none_returns;
}

}  // namespace

NamedOutages outages_by_name(TraceLog& log) {
  std::vector<TraceLog::Event> events = std::exchange(log.events, {});
  std::ranges::sort(events, {}, [](const TraceLog::Event& event) { return std::pair(event.node, event.at); });
  NamedOutages result;
  result.outages.reserve(events.size());
  for (auto first = events.begin(); first != events.end();) {
    const auto last = std::ranges::upper_bound(first, events.end(), first->node, {}, &TraceLog::Event::node);
    add_outages_of_node({first, last}, log, result);
    first = last;
  }
  result.replaced = are_replaced(result.outages, log.starts_empty);
  return result;
}

faults::FailureTrace reuse_positions(std::vector<faults::Outage> by_name) {
  // Each entry has a time, whether the node arrives or leaves, and the number of its name.
  std::vector<std::tuple<Time, bool, int>> moves;
  moves.reserve(2 * by_name.size());
  int previous = -1;
  for (const faults::Outage& outage : by_name) {
    if (std::exchange(previous, outage.node) != outage.node && outage.is_failure())
      moves.emplace_back(faults::before_start, true, outage.node);
    if (outage.is_failure()) moves.emplace_back(outage.start, false, outage.node);
    if (outage.end != never) moves.emplace_back(outage.end, true, outage.node);
  }
  std::vector<int> place_of(by_name.back().node + 1);
  std::ranges::sort(moves);
  faults::FailureTrace trace{
      .nodes = 0, .identity = faults::FailureTrace::Identity::name, .outages = std::move(by_name)};
  trace.outages.clear();
  std::queue<std::size_t> empty;  // Indices of the outages of the empty positions, oldest first.
  for (const auto& [at, arrives, name] : moves) {
    if (!arrives) {
      empty.push(trace.outages.size());
      trace.outages.push_back({place_of[name], at});
    } else if (empty.empty()) {
      place_of[name] = trace.nodes++;
      if (at != faults::before_start) trace.outages.push_back({place_of[name], faults::before_start, at});
    } else {
      place_of[name] = trace.outages[empty.front()].node;
      trace.outages[empty.front()].end = at;
      empty.pop();
    }
  }
  std::ranges::sort(trace.outages);
  return trace;
}

std::optional<faults::FailureTrace> from_counts(std::vector<TraceLog::Count> counts) {
  std::ranges::reverse(counts);
  std::ranges::stable_sort(counts, {}, &TraceLog::Count::at);
  counts.erase(std::ranges::unique(counts, {}, &TraceLog::Count::at).begin(), counts.end());
  faults::FailureTrace trace{.nodes = std::ranges::max(counts, {}, &TraceLog::Count::nodes).nodes,
                             .identity = faults::FailureTrace::Identity::count};
  // The nodes with the highest numbers fail here as placeholders. Each run later draws which nodes really
  // fail.
  std::vector<std::size_t> down;
  const auto up = [&] { return trace.nodes - static_cast<int>(down.size()); };
  for (const TraceLog::Count& count : counts) {
    while (up() > count.nodes) {
      down.push_back(trace.outages.size());
      trace.outages.push_back({up(), &count == counts.data() ? faults::before_start : count.at});
    }
    for (; up() < count.nodes; down.pop_back()) trace.outages[down.back()].end = count.at;
    if (2 * trace.outages.size() > most_trace_events) return std::nullopt;
  }
  std::ranges::sort(trace.outages);
  return trace;
}

}  // namespace elsim::scenario
