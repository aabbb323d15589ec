#include "sim/scenario/trace/trace_file.hpp"

#include <fmt/format.h>

#include "sim/base/input_error.hpp"
#include "sim/scenario/trace/outages.hpp"

namespace elsim::scenario {
namespace {

constexpr std::int64_t most_trace_megabytes = 4000;
constexpr std::size_t most_other_rows = 100;  // Allowance for titles, the header and comments.

/// Rejects a table that is far too long. Counting rows is much faster than parsing them, so the error comes
/// quickly.
void check_rows(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::file_size(path, error) < most_trace_events || error) return;
  TextFile file(path, most_trace_megabytes);
  std::size_t rows = 0;
  file.begin_record();
  for (std::string line; file.read_line(line); file.begin_record()) {
    if (!line.empty() && ++rows > most_trace_events + most_other_rows)
      fail_at(path, "has more than ten million rows, which is the most; cut the trace into parts");
  }
}

TraceLog read_log(const std::filesystem::path& path, TraceClock& clock, const ColumnNames& columns) {
  TextFile file(path, most_trace_megabytes);
  const std::string_view start = file.ahead();
  const std::size_t first = start.find_first_not_of(" \t\n");
  const bool is_json = first != std::string_view::npos && start.find_first_of("[{/") == first;
  if (is_json && !columns.empty()) fail_at(path, "is JSON, which has no columns to name");
  if (is_json && start[first] == '{') return read_tick_log(file);
  if (!is_json) check_rows(path);
  try {
    return is_json ? read_json_log(file, clock) : read_csv_log(file, clock, columns);
  } catch (const TraceClock::StartOver&) {
    if (!std::filesystem::is_regular_file(path)) {
      fail_at(path,
              "its dates turn out to have the month first, and a pipe cannot be read again; give {} as mdy",
              clock.order_key());
    }
    return read_log(path, clock, columns);
  }
}

/// Turns one file's log into a trace.
class TraceBuilder {
 public:
  TraceBuilder(const std::filesystem::path& file, const TraceOptions& options)
      : path_(file.string()),
        options_(&options),
        clock_(options.time_unit, options.date_order),
        log_(read_log(file, clock_, options.columns)),
        result_{file.filename().string(), log_.format} {}

  TraceFile build() && {
    if (const std::optional<std::string> error = clock_.order_error()) fail_at(path_, "{}", *error);
    if (log_.events.empty() && log_.counts.empty())
      fail_at(path_, "has no {}", log_.drains > 0 ? "failures, only drains" : "events");
    result_.drains = log_.drains;
    if (log_.drains > 0)
      note(fmt::format("{} of its rows are drains, which stop no running job and are no failures",
                       log_.drains));
    assume_repairs();
    const Time span = count_from_start();
    if (log_.format == TraceFormat::counts) {
      take_counts();
    } else {
      take_events();
    }
    cut_window(span);
    return std::move(result_);
  }

 private:
  void note(const std::string& text) { result_.notes.push_back(result_.name + ": " + text); }
  void check_nodes(int nodes) const {
    if (nodes > most_trace_nodes)
      fail_at(path_, "has more than {} nodes, which is the most", most_trace_nodes);
  }

  void assume_repairs() {
    std::vector<TraceLog::Event>& events = log_.events;
    if (events.empty() || std::ranges::find(events, -1, &TraceLog::Event::change) != events.end()) return;
    if (!options_->repair) {
      note(
          "no node comes back in it, so each stays down after its first failure; for another repair time "
          "give " +
          key_or_flag(options_->repair));
      return;
    }
    const Time repair = to_time(options_->repair.time());
    if (2 * events.size() > most_trace_events)
      fail_at(path_, "has more than ten million events with its repairs");
    for (std::size_t i = 0, failures = events.size(); i < failures; ++i)
      events.push_back({events[i].at + repair, events[i].node, -1});
    log_.pairs_faults = result_.took_repair = true;
  }

  /// Shifts all times so that they count from the start of the trace, and returns the time of the last entry.
  Time count_from_start() {
    Time first = clock_.has_dates() ? Time::max() : Time{};
    Time last{};
    const auto cover = [&](Time at) {
      first = std::min(first, at);
      last = std::max(last, at);
    };
    for (const TraceLog::Event& event : log_.events) cover(event.at);
    for (const TraceLog::Count& count : log_.counts) cover(count.at);
    std::ranges::for_each(log_.covered, cover);
    if (last - first > longest_run)
      fail_at(path_, "spans more than ten years, from {} to {}", timestamp_text(first), timestamp_text(last));
    for (TraceLog::Event& event : log_.events) event.at -= first;
    for (TraceLog::Count& count : log_.counts) count.at -= first;
    if (clock_.has_dates()) result_.began = first;
    return last - first;
  }

  void take_counts() {
    if (log_.out_of_order() > 0)
      note(fmt::format("{} of its rows are earlier than the one above; all are taken in order of time",
                       log_.out_of_order()));
    std::optional<faults::FailureTrace> trace = from_counts(std::move(log_.counts));
    if (!trace) fail_at(path_, "its counts make more than ten million events, which is the most");
    take_complete(*std::move(trace));
  }

  /// Accepts a trace whose file reveals the total number of nodes, and checks the `nodes` option against that
  /// number.
  void take_complete(faults::FailureTrace trace) {
    if (trace.nodes == 0) fail_at(path_, "no node is ever up in it");
    check_nodes(trace.nodes);
    if (options_->nodes && options_->nodes.count(most_trace_nodes) != trace.nodes)
      options_->nodes.fail("{} shows all of its nodes, at most {} at once; leave this out", result_.name,
                           trace.nodes);
    result_.trace = std::move(trace);
  }

  void take_events() {
    std::vector<std::string> names = log_.take_names();
    result_.names = static_cast<int>(names.size());
    const int nodes = options_->nodes ? options_->nodes.count(most_trace_nodes)
                                      : std::max(result_.names, options_->usual_nodes);
    const std::optional<std::vector<int>> places = places_from_names(names, nodes);
    names = {};
    NamedOutages named = outages_by_name(log_);
    if (named.ignored > 0)
      note(fmt::format("{} of its events told of a state that the node was in already, and changed nothing",
                       named.ignored));
    if (named.replaced) {
      take_complete(reuse_positions(std::move(named.outages)));
      return;
    }
    check_nodes(nodes);
    if (nodes < result_.names)
      options_->nodes.fail("{} names {} nodes, which is more", result_.name, result_.names);
    if (!options_->nodes) {
      note(fmt::format(
          "a log names only the nodes that failed, here {}; it is taken to be of {} in all, so if it was "
          "recorded on another number give {}",
          result_.names, nodes, key_or_flag(options_->nodes)));
    }
    if (places) {
      for (faults::Outage& outage : named.outages) outage.node = (*places)[outage.node];
      std::ranges::sort(named.outages);
    }
    using enum faults::FailureTrace::Identity;
    result_.trace = {nodes, {}, places ? place : name, std::move(named.outages)};
  }

  /// Reads a bound of the window, written as a date or as a time since the trace's start, and returns it as
  /// the latter.
  Time read_bound(const Value& bound) const {
    const std::optional<Timestamp> stamp = parse_timestamp(bound.node().text);
    if (!stamp) return to_time(bound.time());
    const std::optional<Time> time = stamp->since_epoch(DateOrder::day_first);
    if (!time || !stamp->order_known)
      bound.fail("expected a date such as 2026-04-03 or 2026-04-03 14:05, not " + excerpt(bound.node().text));
    if (!result_.began) bound.fail(result_.name + " has no dates; give a time from its start, such as 30d");
    if (!stamp->zone && clock_.has_offsets())
      bound.fail(result_.name + " has times in a zone; give this one too, as in 2026-04-03T00:00+09:00");
    bound.text();
    return *time - *result_.began;
  }

  /// Cuts the trace to the requested window. The window may extend beyond the entries, which means that
  /// nothing happened there.
  void cut_window(Time span) {
    const Time from = options_->from ? read_bound(options_->from) : Time{};
    const Time to = options_->to ? read_bound(options_->to) : span;
    if (options_->from && from >= span && (span > Time{} || from > span))
      options_->from.fail("{} has ended by then; it spans {}", result_.name, to_text(to_seconds(span)));
    if (options_->to && to <= std::max(from, Time{}))
      options_->to.fail("must be after the start of the trace, and of the window");
    if (to <= from) fail_at(path_, "spans no time; say when it ends with {}", key_or_flag(options_->to));
    if (to - from > longest_run) fail_at(path_, "the window is longer than ten years");
    result_.trace = std::move(result_.trace).window(from, to);
    if (result_.began) *result_.began += from;
  }

  std::string path_;
  const TraceOptions* options_;
  TraceClock clock_;
  TraceLog log_;
  TraceFile result_;
};

}  // namespace

TraceFile read_trace(const std::filesystem::path& file, const TraceOptions& options) {
  return TraceBuilder(file, options).build();
}

}  // namespace elsim::scenario
