#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/documents/csv_cell.hpp"
#include "analysis/documents/json.hpp"
#include "analysis/study/records.hpp"
#include "analysis/words.hpp"

namespace elsim {
namespace {

struct EventRow {
  Time at{};
  std::string event;
  std::optional<Version> step;
  std::vector<int> nodes;
  std::string detail;
  std::string source;
  std::optional<Bytes> bytes;
};

void add_incident(std::vector<EventRow>& rows, const Incident& incident) {
  const auto& [at, changes] = incident;
  if (!changes.failed.empty()) rows.push_back({at, "fail", {}, changes.failed});
  if (!changes.joined.empty()) rows.push_back({at, "join", {}, changes.joined});
  if (!changes.crashed.empty()) rows.push_back({at, "crash", {}, changes.crashed});
  if (!changes.warned.empty()) rows.push_back({at, "notice", {}, changes.warned});
  if (!changes.slowed.empty()) rows.push_back({at, "pace", {}, changes.slowed});
  if (changes.resize) rows.push_back({at, "resize", {}, {}, "to " + counted(*changes.resize, "node")});
}

std::vector<std::string> event_lines(const Workload& workload, const Outcome& run) {
  std::vector<EventRow> rows;
  if (run.start) rows.push_back({run.start->at, "start", 0, run.start->nodes, describe(run.start->layout)});
  for (const Incident& incident : run.incidents) add_incident(rows, incident);
  for (const Reconfiguration& change : run.reconfigurations) {
    rows.push_back({change.at, "stop", change.stopped_at, {}, word(change.cause)});
    if (const std::optional<Reconfiguration::Result>& result = change.result) {
      rows.push_back({result->at, "resume", result->version, result->nodes,
                      describe(*result, *workload.model), word(result->source), result->bytes});
    }
  }
  rows.push_back({run.elapsed, "end", run.steps, {}, run.stalled.value_or("")});
  std::ranges::stable_sort(rows, {}, &EventRow::at);

  std::vector<std::string> lines;
  lines.reserve(rows.size());
  for (const EventRow& row : rows) {
    lines.push_back(fmt::format("{:.6f},{},{},{},{},{},{}", to_seconds(row.at).value, row.event,
                                row.step ? std::to_string(*row.step) : "", fmt::join(row.nodes, " "),
                                row.source, row.bytes ? fmt::format("{:.0f}", row.bytes->value) : "",
                                csv_cell(row.detail)));
  }
  return lines;
}

Json reconfiguration_json(const Workload& workload, const Reconfiguration& change) {
  Json json{{"at_s", to_seconds(change.at).value},
            {"cause", word(change.cause)},
            {"from", layout_json(workload, change.from)}};
  for (const char* key : {"to", "nodes", "added", "source", "bytes", "storage_bytes", "steps_lost"})
    json[key] = nullptr;
  if (const std::optional<Reconfiguration::Result>& result = change.result) {
    json["to"] = layout_json(workload, result->to);
    if (!result->nodes.empty()) json["nodes"] = result->nodes;
    json["added"] = result->added;
    json["source"] = word(result->source);
    json["bytes"] = whole(result->bytes);
    json["storage_bytes"] = whole(result->storage_bytes);
    json["steps_lost"] = change.stopped_at - result->version;
  }
  json["unprotected"] = change.unprotected;
  json["mean_lost_work_s"] = change.mean_lost_work ? Json(change.mean_lost_work->value) : Json();
  for (const Phase phase : reconfiguration_phases)
    json["time_s"][word(phase)] = to_seconds(change.time[phase]).value;
  return json;
}

bool explains(const Changes& changes, Cause cause) {
  if (cause == Cause::failure) return !changes.failed.empty() || !changes.crashed.empty();
  if (cause == Cause::resize) return changes.resize.has_value();
  if (cause == Cause::grow) return !changes.joined.empty();
  return !changes.warned.empty() || !changes.slowed.empty();
}

/// The last incident before the change that is of the kind to have caused it.
Story::Mark trigger_of(const Outcome& run, const Reconfiguration& change) {
  auto incident = std::ranges::upper_bound(run.incidents, change.at, {}, &Incident::at);
  while (incident != run.incidents.begin()) {
    if (explains((--incident)->changes, change.cause))
      return {to_seconds(incident->at).value, describe(incident->changes), change.cause != Cause::failure};
  }
  return {to_seconds(change.at).value, word(change.cause), change.cause != Cause::failure};
}

/// What was lost, where the state came from, and why from no nearer.
std::string explanation_of(const Reconfiguration& change, const Model& model, bool uses_memory) {
  const Time lost = change.time[Phase::lost_work];
  std::string text = lost == Time{} ? "No work was lost" : to_text(to_seconds(lost)) + " of work was lost";
  if (!change.result) return text + ", and the run ended before training went on.";
  const Reconfiguration::Result& result = *change.result;
  if (change.stopped_at > result.version)
    text += " (" + counted(static_cast<double>(change.stopped_at - result.version), "step") + ")";

  constexpr std::array places{"live GPUs", "copies in host memory", "the checkpoint"};
  const bool passed_on = result.source == Source::checkpoint && result.bytes > result.storage_bytes * 1.001;
  const std::string moved =
      passed_on ? fmt::format("{} read, and {} passed on between nodes", to_text(result.storage_bytes),
                              to_text(result.bytes - result.storage_bytes))
                : to_text(result.bytes) + " moved";
  text += result.source == Source::scratch
              ? ". The job started over, as there was no checkpoint yet"
              : fmt::format(". The state came from {} ({})",
                            places.at(static_cast<std::size_t>(result.source)), moved);
  if (change.unprotected && !result.in_memory()) text += "; a copy was missing when training stopped";
  if (!uses_memory) text += "; this policy recovers from storage alone";
  return fmt::format("{}. After {} it went on in {}.", text, to_text(to_seconds(result.at - change.at)),
                     describe(result, model));
}

Story::Stop stop_of(const Workload& workload, const Outcome& run, const Reconfiguration& change,
                    bool uses_memory) {
  Story::Stop stop{.at_s = to_seconds(change.at).value,
                   .trigger = trigger_of(run, change),
                   .stopped_at = change.stopped_at,
                   .batch_share = static_cast<double>(change.from.batch()) / workload.training.global_batch,
                   .unprotected = change.unprotected,
                   .mean_lost_work_s = change.mean_lost_work.value_or(Seconds{-1}).value,
                   .explanation = explanation_of(change, *workload.model, uses_memory),
                   .document = reconfiguration_json(workload, change).dump()};
  for (std::size_t phase = 0; phase < phase_count; ++phase)
    stop.time_s[phase] = to_seconds(change.time.all[phase]).value;
  if (const std::optional<Reconfiguration::Result>& result = change.result) {
    stop.source = word(result->source);
    stop.resumed_s = to_seconds(result->at).value;
    stop.resumed_from = result->version;
    stop.bytes = result->bytes.value;
  }
  return stop;
}

}  // namespace

Story story_of(Strategy& strategy, const Outcome& run) {
  const Workload& workload = strategy.catalog().spec().workload;
  Story story{.start_s = to_seconds(run.start ? run.start->at : run.elapsed).value,
              .events = event_lines(workload, run)};
  for (const auto& [at, changes] : run.incidents) {
    const Changes shown{.failed = changes.failed, .resize = changes.resize, .crashed = changes.crashed};
    if (!shown.empty())
      story.marks.push_back({to_seconds(at).value, describe(shown), !explains(shown, Cause::failure)});
  }
  const bool uses_memory = strategy.policy().redundancy->traits().uses_peers;
  for (const Reconfiguration& change : run.reconfigurations)
    story.stops.push_back(stop_of(workload, run, change, uses_memory));
  return story;
}

}  // namespace elsim
