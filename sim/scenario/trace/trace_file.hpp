#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/scenario/trace/trace_log.hpp"

namespace elsim::scenario {

/// Options for reading a trace, from scenario keys or command-line flags. Any of them may be missing.
struct TraceOptions {
  Value nodes;  // Number of nodes that the trace was recorded on.
  Value from;
  Value to;
  Value time_unit;
  Value date_order;
  Value repair;  // Repair time to assume if the log records no repairs.
  /// The number of nodes to assume if `nodes` is missing. If the log names more nodes than this, their number
  /// is used instead.
  int usual_nodes = 0;
  ColumnNames columns;
};

/// A trace that was read from a file, with details about the file for reports.
struct TraceFile {
  std::string name;  // The file's name, without its folder.
  TraceFormat format = TraceFormat::events;
  faults::FailureTrace trace;
  int names = 0;
  std::optional<Time> began;       // Start of the trace as a time since 1970, if the file has dates.
  bool took_repair = false;        // Whether the repair time came from the options.
  std::vector<std::string> notes;  // Messages for the user about what had to be assumed.
  std::int64_t drains = 0;
};

/// Reads a trace, detecting its format from the contents. Throws an InputError for anything wrong with the
/// file or the options.
TraceFile read_trace(const std::filesystem::path& file, const TraceOptions& options);

}  // namespace elsim::scenario
