#pragma once

#include <optional>

#include "sim/scenario/csv_reader.hpp"
#include "sim/scenario/trace/trace_log.hpp"

namespace elsim::scenario {

/// Records which column of a CSV trace holds which field.
struct Columns {
  struct Column {
    std::size_t index = 0;
    std::optional<Seconds> unit;  // Unit of the column's bare numbers, if the header or the format gives one.
    Time ahead{};  // How far the zone in its header is ahead of that of the first time in a row.
  };

  TraceFormat format = TraceFormat::events;
  bool named = true;           // Whether the table has a header row.
  Column time;                 // The time of an event or a count, or the start of an outage.
  std::optional<Column> date;  // A separate date column, used if `time` holds only the time of day.
  Column node;
  Column what;           // The event, the end of the outage or the count, depending on `format`.
  std::string conflict;  // An error message if two columns could hold one of the fields above, or else empty.
  /// An event column in a table of outages or counts. It tells drains from failures, and is checked for
  /// contradictions.
  std::optional<Column> state;
  bool is_slurms = false;  // Whether it is the output of `sacctmgr show event`.
  bool has_ends = true;    // Whether a table of outages says when they end.
};

bool may_be_time(const std::string& cell);

/// Detects the columns from a header row, or from the first data row of a table without a header, such as
/// Bamboo's traces. Returns nothing if the row is neither.
std::optional<Columns> columns_of(const Cells& row, const ColumnNames& given);

}  // namespace elsim::scenario
