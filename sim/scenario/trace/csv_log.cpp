// Reads a failure trace in any of the CSV formats: events, outages or counts.

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <fmt/ranges.h>

#include "sim/base/input_error.hpp"
#include "sim/scenario/trace/columns.hpp"

namespace elsim::scenario {
namespace {

/// Returns whether the cell is one of the ways in which people, databases and Slurm mark an outage that has
/// not ended.
bool means_ongoing(const std::string& cell) {
  static const Keys words{"", "-", "null", "none", "na", "n/a", "nan", "nat", "ongoing", "open", "unknown"};
  return cell.size() < 8 && std::ranges::count(words, boost::to_lower_copy(cell)) > 0;
}

bool is_time_of_day(const std::string& cell) {
  return cell.find(':') <= 2 && parse_timestamp("2000-01-01 " + cell);
}

/// Rejects a row if a cell that would otherwise be ignored contradicts the cells that are read.
void check_rest_of_row(const CsvReader& reader, const Columns& columns, const TraceClock& clock) {
  const std::string& time = reader.cell(columns.time.index);
  if (columns.date && !clock.has_dates()) {
    throw BadEntry("{} and {} could both say when; remove or rename one of their columns",
                   excerpt(reader.cell(columns.date->index)), excerpt(time));
  }
  const bool lacks_hour = time.find(':') == std::string::npos;
  const auto hour = lacks_hour ? std::ranges::find_if(reader.cells(), is_time_of_day) : reader.cells().end();
  if (hour != reader.cells().end() && parse_timestamp(time)) {
    throw BadEntry("{} could be the time of day of {}; put both in one cell, or remove its column",
                   excerpt(*hour), excerpt(time));
  }
  if (!columns.state) return;
  const std::string& state = reader.cell(columns.state->index);
  if (columns.format == TraceFormat::counts && change_meant_by(state) != 0) {
    throw BadEntry(
        "has the event {}, but a count of the nodes that are up in place of a node; if {} is a node, call "
        "its column 'node'",
        excerpt(state), excerpt(reader.cell(columns.what.index)));
  }
  if (boost::iequals(state, "up") || boost::iequals(state, "online")) {
    throw BadEntry(
        "says {}, but a row with a start and an end is an outage; keep only outages, and remove that column",
        excerpt(state));
  }
}

/// Returns whether one of Slurm's states only keeps new jobs off a node, while the job on it runs on.
bool means_drain(const std::string& cell) {
  const std::string state = boost::to_lower_copy(cell);
  const auto has = [&](const char* part) { return state.find(part) != std::string::npos; };
  if (state.starts_with("down") || has("+down")) return false;
  return std::ranges::any_of(
      std::array{"drain", "drng", "maint", "resv", "reserved", "power", "futu", "plan"}, has);
}

void add_outage(const CsvReader& reader, const Columns& columns, Time start, std::optional<Time> end,
                TraceLog& log) {
  const std::string& node = reader.cell(columns.node.index);
  if (columns.is_slurms && node.ends_with('+'))
    throw BadEntry("the name {} is cut short; print the events with sacctmgr -P", excerpt(node));
  const bool is_drain = !node.empty() && columns.state && means_drain(reader.cell(columns.state->index));
  // A row of Slurm's without a node is about the cluster itself.
  if (!is_drain && !(columns.is_slurms && node.empty())) {
    log.add_outage(node, start, end);
    return;
  }
  if (is_drain) log.add_drain(node);
  log.cover(start);
  log.cover(end.value_or(start));
}

void add_row(CsvReader& reader, const Columns& columns, TraceClock& clock, TraceLog& log) {
  if (!columns.named && reader.cells().size() > 3)
    throw BadEntry("expected three cells, as in the first row");
  const auto time_in = [&](const Columns::Column& column) {
    const std::string& cell = reader.cell(column.index);
    if (cell.find(':') == std::string::npos) return clock.read(reader.with_decimal_point(cell), column.unit);
    const bool needs_date = columns.date && cell.find(':') <= 2;
    const std::string text = needs_date ? reader.cell(columns.date->index) + " " + cell : cell;
    const bool has_own_zone = column.ahead != Time{} && parse_timestamp(text).value_or(Timestamp{}).zone;
    return clock.read(text) - (has_own_zone ? Time{} : column.ahead);
  };
  const Time at = time_in(columns.time);
  check_rest_of_row(reader, columns, clock);
  const std::string& what = reader.cell(columns.what.index);
  const std::string& node = reader.cell(columns.node.index);
  if (columns.format == TraceFormat::counts) {
    log.add_count(at, reader.with_decimal_point(what));
  } else if (columns.format == TraceFormat::events) {
    log.add_event(at, node, what);
  } else {
    const bool has_end = columns.has_ends && !means_ongoing(what);
    add_outage(reader, columns, at, has_end ? std::optional(time_in(columns.what)) : std::nullopt, log);
  }
}

}  // namespace

TraceLog read_csv_log(TextFile& file, TraceClock& clock, const ColumnNames& names) {
  CsvReader reader(file);
  std::optional<Columns> found;
  // Location of the first skipped row that could be a malformed data row instead of a title.
  std::string skipped;
  reader.find_start([&](const Cells& row) {
    if (std::ranges::count(row, "JobID") > 0 && std::ranges::count(row, "State") > 0 && names.empty())
      fail_at(reader.origin(), "is the history of a job, not of nodes; 'elsim backtest' reads it");
    found = columns_of(row, names);
    if (!found && skipped.empty() && (row.size() == 3 || may_be_time(row.front()))) skipped = reader.origin();
    return found.has_value();
  });
  if (!found && !names.empty()) {
    Keys headers;
    for (const auto& [role, name] : names) headers.push_back(excerpt(name));
    fail_at(
        file.name(),
        "no header has the columns {}, together with all else that a trace needs: time, node and event, or "
        "node and start, or time and count",
        fmt::join(headers, ", "));
  }
  if (!found || (!found->named && !skipped.empty())) {
    fail_at(skipped.empty() ? file.name() : skipped,
            "not a trace in a known format; expected a header with the columns time, node and event, or "
            "node, start and end, or time and count. Name other columns with --column or failures.columns");
  }
  const Columns& columns = *found;
  if (columns.named) reader.take_header();
  if (!columns.conflict.empty()) fail_at(reader.origin(), "{}", columns.conflict);
  TraceLog log;
  log.format = columns.format;
  try {
    for (bool more = !columns.named || reader.next(); more; more = reader.next())
      add_row(reader, columns, clock, log);
  } catch (const BadEntry& error) {
    fail_at(reader.origin(), "{}", error.what());
  }
  return log;
}

}  // namespace elsim::scenario
