#pragma once

// What a trace file says, entry by entry and whatever its format.

#include <cstdint>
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

/// Each `add` throws BadEntry for what cannot be.
class TraceLog {
 public:
  struct Event {
    Time at{};
    int node = 0;
    int change = 0;  // 1 for a fault that begins, -1 for one that ends
  };
  struct Count {
    Time at{};
    int nodes = 0;
  };

  TraceFormat format = TraceFormat::events;
  std::vector<Event> events;
  std::vector<Count> counts;
  bool pairs_faults = false;  // every fault has an end of its own, so they may overlap
  bool starts_empty = false;  // nodes are added and removed

  void add_event(Time at, const std::string& node, std::string_view word);
  /// Without an end, it stays down.
  void add_outage(const std::string& node, Time start, std::optional<Time> end);
  void add_count(Time at, const std::string& count);

  /// In lower case, by the number that the events give them.
  std::vector<std::string> take_names();
  /// Of the entries, how many are earlier than the one before.
  std::int64_t out_of_order() const { return out_of_order_; }

 private:
  int number_of(const std::string& node);
  void enter(Time at);

  std::unordered_map<std::string, int> numbers_;
  std::string name_;  // kept for its memory
  Time previous_{};
  std::int64_t out_of_order_ = 0;
};

/// 1 for a word that takes a node down, -1 for one that brings it up, else 0.
int change_meant_by(std::string_view word);

TraceLog read_json_log(TextFile& file, TraceClock& clock);
TraceLog read_csv_log(TextFile& file, TraceClock& clock);

}  // namespace elsim::scenario
