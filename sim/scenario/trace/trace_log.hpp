#pragma once

// The raw entries of a trace file, in a form that does not depend on the file's format.

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/faults/trace.hpp"
#include "sim/scenario/text_file.hpp"
#include "sim/scenario/trace/trace_clock.hpp"

namespace elsim::scenario {

inline constexpr std::size_t most_trace_events = 10'000'000;
inline constexpr int most_trace_nodes = 1 << 20;

enum class TraceFormat : std::uint8_t { json, events, outages, counts };

/// What a column of a log can hold.
inline const Keys column_roles{"time", "date", "node", "event", "start", "end", "count"};
/// The header of the column that the user has named for each of those roles.
using ColumnNames = std::map<std::string, std::string>;

/// Collects the entries of a trace file while it is parsed. Each `add_` function throws BadEntry for an
/// invalid entry.
class TraceLog {
 public:
  struct Event {
    Time at{};
    int node = 0;
    int change = 0;  // The change is 1 when a fault begins, and -1 when one ends.
  };
  struct Count {
    Time at{};
    int nodes = 0;
  };

  TraceFormat format = TraceFormat::events;
  std::vector<Event> events;
  std::vector<Count> counts;
  bool pairs_faults = false;  // Whether each fault has its own end, so that one node's faults may overlap.
  /// Whether the log has "add" events, which suggests that the cluster starts empty.
  bool starts_empty = false;

  /// The first and last times that the log is known to cover, besides those of its events and counts.
  std::vector<Time> covered;
  std::int64_t drains = 0;

  void cover(Time at);
  /// Counts a node that was only kept from new jobs. That is no failure.
  void add_drain(const std::string& node);
  void add_event(Time at, const std::string& node, std::string_view word);
  /// Adds an outage. If it has no end, the node stays down.
  void add_outage(const std::string& node, Time start, std::optional<Time> end);
  void add_count(Time at, const std::string& count);

  /// Moves out the node names, in lower case and indexed by `Event::node`.
  std::vector<std::string> take_names();
  /// Returns how many entries have an earlier time than the entry before them.
  std::int64_t out_of_order() const { return out_of_order_; }

 private:
  int number_of(const std::string& node);
  void check_entry(Time at);

  std::unordered_map<std::string, int> numbers_;
  std::string name_;  // Scratch space, kept to avoid an allocation for each entry.
  Time previous_{};
  std::int64_t out_of_order_ = 0;
};

/// Returns 1 for an event word that takes a node down, -1 for one that brings it up, and 0 for any other
/// word.
int change_meant_by(std::string_view word);

TraceLog read_json_log(TextFile& file, TraceClock& clock);
TraceLog read_csv_log(TextFile& file, TraceClock& clock, const ColumnNames& names);
/// Reads one of SkyPilot's spot traces, which lists how many nodes are up in each tick.
TraceLog read_tick_log(TextFile& file);

}  // namespace elsim::scenario
