#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/scenario/trace/trace_log.hpp"

namespace elsim::scenario {

/// How to read a trace, as keys of a scenario or as flags. Any may be missing.
struct TraceOptions {
  Value nodes;  // that it was recorded on
  Value from;
  Value to;
  Value time_unit;
  Value date_order;
  Value repair;  // for a log that records none
  /// Without `nodes`, a log that names no more than this many is taken to be of this many.
  int usual_nodes = 0;
};

struct TraceFile {
  std::string name;  // without its folder
  TraceFormat format = TraceFormat::events;
  faults::FailureTrace trace;
  int names = 0;
  std::optional<Time> began;       // since 1970, if it has dates
  bool took_repair = false;        // from the options
  std::vector<std::string> notes;  // on what had to be assumed
};

/// Tells the format from the contents. Throws an InputError for anything wrong with the file or the options.
TraceFile read_trace(const std::filesystem::path& file, const TraceOptions& options);

}  // namespace elsim::scenario
