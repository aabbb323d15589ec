#pragma once

#include <optional>

#include "sim/scenario/csv_reader.hpp"
#include "sim/scenario/trace/trace_log.hpp"

namespace elsim::scenario {

/// Which column of a trace holds what.
struct Columns {
  struct Column {
    std::size_t index = 0;
    std::optional<Seconds> unit;  // of a bare number in it
  };

  TraceFormat format = TraceFormat::events;
  bool named = true;           // by a header
  Column time;                 // or the start of an outage
  std::optional<Column> date;  // if the time is one of the day
  Column node;
  Column what;                  // the event, the end or the count
  std::optional<Column> state;  // beside an outage or a count, and not read
  std::string rival;            // a complaint, if two columns could be the same thing
};

bool may_be_time(const std::string& cell);

/// From a header, or from the first row of one of Bamboo's formats, which have none. Nothing if it is
/// neither.
std::optional<Columns> columns_of(const Cells& row);

}  // namespace elsim::scenario
