// Implements `read_tick_log` (see trace_log.hpp).

#include <nlohmann/json.hpp>

#include "sim/scenario/trace/trace_log.hpp"

namespace elsim::scenario {

TraceLog read_tick_log(TextFile& file) {
  using Json = nlohmann::json;
  file.begin_record();
  const Json::parser_callback_t limit_depth = [&](int depth, Json::parse_event_t /*event*/,
                                                  const Json& /*value*/) {
    if (depth > deepest_nesting) fail_at(file.origin(), "nested more than {} deep", deepest_nesting);
    return true;
  };
  const Json whole = Json::parse(std::istreambuf_iterator<char>(&file), std::istreambuf_iterator<char>(),
                                 limit_depth, false, true);
  if (whole.is_discarded()) fail_at(file.origin(), "not valid JSON");
  const Json::json_pointer gap("/metadata/gap_seconds");
  if (!whole.contains(gap) || !whole[gap].is_number() || !whole.contains("data") ||
      !whole["data"].is_array()) {
    fail_at(file.name() + ":1",
            "expected a list of objects with node_id, event_time and event_type, or a spot trace with "
            "metadata.gap_seconds and data");
  }
  const Seconds tick{whole[gap].get<double>()};
  if (tick < Seconds{1e-3} || tick * static_cast<double>(whole["data"].size() + 1) > to_seconds(longest_run))
    fail_at(file.name(),
            "metadata.gap_seconds: expected a time above 0, with which all ticks take at most ten years");
  TraceLog log;
  log.format = TraceFormat::counts;
  try {
    for (const Json& count : whole["data"])
      log.add_count(to_time(tick) * std::ssize(log.counts), count.dump());
  } catch (const BadEntry& error) {
    fail_at(file.name(), "data.{}: {}", log.counts.size(), error.what());
  }
  log.cover(to_time(tick) * std::ssize(log.counts));
  return log;
}

}  // namespace elsim::scenario
