// Turns the Outcome of one run into a RunLog: the rows of events.csv and an account of each reconfiguration.

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/output/json.hpp"
#include "analysis/output/table.hpp"
#include "analysis/output/words.hpp"
#include "analysis/study/records.hpp"

namespace elsim::study {
namespace {

struct EventRow {
  Time at{};
  std::string event;
  std::optional<state::Version> step;
  std::vector<int> nodes;
  std::string detail;
  std::string source;
  std::optional<Bytes> bytes;
};

void add_incident(std::vector<EventRow>& rows, const job::Incident& incident) {
  const auto& [at, changes] = incident;
  for (const auto& [event, nodes] :
       {std::pair("flap", &changes.flapped), std::pair("corrupt", &changes.corrupted),
        std::pair("noticed", &changes.noticed), std::pair("fail", &changes.failed),
        std::pair("join", &changes.joined), std::pair("crash", &changes.crashed),
        std::pair("hang", &changes.hung), std::pair("notice", &changes.warned),
        std::pair("pace", &changes.slowed)}) {
    if (!nodes->empty()) rows.push_back({at, event, {}, *nodes});
  }
  if (changes.maintenance)
    rows.push_back({at, "maintain", {}, {}, "for " + to_text(to_seconds(*changes.maintenance))});
  if (changes.resize)
    rows.push_back({at, "resize", {}, {}, "to " + output::counted(*changes.resize, "node")});
}

std::vector<std::string> event_lines(const Workload& workload, const job::Outcome& run) {
  std::vector<EventRow> rows;
  if (run.start)
    rows.push_back({run.start->at, "start", 0, run.start->nodes, output::describe(run.start->layout)});
  for (const job::Incident& incident : run.incidents) add_incident(rows, incident);
  for (const job::Reconfiguration& change : run.reconfigurations) {
    rows.push_back({change.at, "stop", change.stopped_at, {}, output::word(change.cause)});
    if (const std::optional<job::Reconfiguration::Result>& result = change.result) {
      rows.push_back({result->at, "resume", result->version, result->nodes,
                      output::describe(*result, *workload.model), output::word(result->source),
                      result->bytes});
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
                                output::csv_cell(row.detail)));
  }
  return lines;
}

/// Returns the layouts that the policy reported, and the one that it chose if that is not among them.
std::vector<policy::Considered> considered_in(const job::Reconfiguration& change) {
  std::vector<policy::Considered> all = change.considered;
  if (change.result && std::ranges::count(all, change.result->to, &policy::Considered::layout) == 0)
    all.push_back({change.result->to, change.result->step, change.result->move});
  return all;
}

output::Json reconfiguration_json(const Workload& workload, const job::Reconfiguration& change) {
  output::Json json{{"at_s", to_seconds(change.at).value},
                    {"cause", output::word(change.cause)},
                    {"from", output::layout_json(workload, change.from)}};
  for (const char* key : {"to", "nodes", "added", "source", "bytes", "storage_bytes", "steps_lost"})
    json[key] = nullptr;
  if (const std::optional<job::Reconfiguration::Result>& result = change.result) {
    json["to"] = output::layout_json(workload, result->to);
    if (!result->nodes.empty()) json["nodes"] = result->nodes;
    json["added"] = result->added;
    json["source"] = output::word(result->source);
    json["bytes"] = output::whole(result->bytes);
    json["storage_bytes"] = output::whole(result->storage_bytes);
    json["steps_lost"] = change.stopped_at - result->version;
  }
  json["unprotected"] = change.unprotected;
  json["mean_lost_work_s"] =
      change.mean_lost_work ? output::Json(change.mean_lost_work->value) : output::Json();
  for (const Phase phase : output::reconfiguration_phases)
    json["time_s"][output::word(phase)] = to_seconds(change.time[phase]).value;
  json["fault"] = change.fault ? output::Json(output::word(*change.fault)) : output::Json();
  json["rung"] = change.result ? output::Json(output::word(change.result->rung)) : output::Json();
  json["tier"] = change.result ? output::Json(output::tier_word(*change.result)) : output::Json();
  json["protected_at_s"] =
      change.protected_at ? output::Json(to_seconds(*change.protected_at).value) : output::Json();
  json["considered"] = output::Json::array();
  for (const auto& [layout, step, move, score] : considered_in(change)) {
    json["considered"].push_back({{"layout", output::layout_json(workload, layout)},
                                  {"step_s", step.value},
                                  {"move_s", move.value},
                                  {"score", output::or_null(score)},
                                  {"chosen", change.result && layout == change.result->to}});
  }
  return json;
}

bool explains(const faults::ClusterChanges& changes, policy::Cause cause) {
  if (cause == policy::Cause::failure)
    return !changes.failed.empty() || !changes.crashed.empty() || !changes.hung.empty() ||
           !changes.noticed.empty();
  if (cause == policy::Cause::maintenance) return changes.maintenance.has_value();
  if (cause == policy::Cause::evict)
    return !changes.slowed.empty() || explains(changes, policy::Cause::failure);
  if (cause == policy::Cause::resize) return changes.resize.has_value();
  if (cause == policy::Cause::grow) return !changes.joined.empty();
  return !changes.warned.empty() || !changes.slowed.empty();
}

/// Returns the latest incident, up to the time of the change, that is of a kind that could have caused it.
RunLog::Mark trigger_of(const job::Outcome& run, const job::Reconfiguration& change) {
  auto incident = std::ranges::upper_bound(run.incidents, change.at, {}, &job::Incident::at);
  while (incident != run.incidents.begin()) {
    if (explains((--incident)->changes, change.cause))
      return {to_seconds(incident->at).value, output::describe(incident->changes),
              change.cause != policy::Cause::failure};
  }
  return {to_seconds(change.at).value, output::word(change.cause), change.cause != policy::Cause::failure};
}

/// Explains in words what work was lost, where the state came from, and why no closer source could be used.
std::string explanation_of(const job::Reconfiguration& change, const Model& model, bool uses_memory) {
  const Time lost = change.time[Phase::lost_work];
  std::string text = lost == Time{} ? "No work was lost" : to_text(to_seconds(lost)) + " of work was lost";
  if (!change.result) return text + ", and the run ended before training went on.";
  const job::Reconfiguration::Result& result = *change.result;
  if (change.stopped_at > result.version)
    text += " (" + output::counted(static_cast<double>(change.stopped_at - result.version), "step") + ")";

  if (change.fault == faults::FaultClass::corrupt)
    text += ", since every step after the corruption was wrong";
  if (!result.stops_job) {
    return fmt::format("{}. The healthy replicas trained on, in {}{}.", text, output::describe(result.to),
                       result.bytes > Bytes{}
                           ? fmt::format(", once new ones had fetched {} beside them", to_text(result.bytes))
                           : "");
  }
  constexpr std::array places{"live GPUs", "host memory", "the nodes' disks", "the checkpoint"};
  const bool passed_on =
      result.source == state::Source::checkpoint && result.bytes > result.storage_bytes * 1.001;
  const std::string moved =
      passed_on ? fmt::format("{} read, and {} passed on between nodes", to_text(result.storage_bytes),
                              to_text(result.bytes - result.storage_bytes))
                : to_text(result.bytes) + " moved";
  text += result.source == state::Source::scratch
              ? ". The job started over, as there was no checkpoint yet"
              : fmt::format(". The state came from {} ({})", places.at(static_cast<std::size_t>(result.tier)),
                            moved);
  if (change.unprotected && !result.in_memory()) text += "; a copy was missing when training stopped";
  if (!uses_memory) text += "; this policy recovers from storage alone";
  return fmt::format("{}. After {}, with a {}, it went on in {}.", text,
                     to_text(to_seconds(result.at - change.at)), output::word(result.rung),
                     output::describe(result, model));
}

/// Says why the chosen layout won over the best of the others that the policy scored, if there were any.
std::string choice_of(const job::Reconfiguration& change) {
  const policy::Considered* chosen = nullptr;
  const policy::Considered* rival = nullptr;
  for (const policy::Considered& each : change.considered) {
    if (!each.score || !change.result) continue;
    if (each.layout == change.result->to) {
      chosen = &each;
    } else if (rival == nullptr || each.score > rival->score) {
      rival = &each;
    }
  }
  if (chosen == nullptr || rival == nullptr) return "";
  const auto text = [](const policy::Considered& each) {
    return fmt::format("{:.0f} steps of {} after a stop of {}", each.score.value_or(0), to_text(each.step),
                       to_text(each.move));
  };
  return fmt::format(" That layout promised {}, and the next best of {}, {}, promised {}.", text(*chosen),
                     change.considered.size(), to_text(rival->layout), text(*rival));
}

RunLog::Stop brief_stop_of(const job::Outcome& run, const job::Reconfiguration& change) {
  RunLog::Stop stop{.at_s = to_seconds(change.at).value,
                    .trigger = trigger_of(run, change),
                    .source = change.result ? output::word(change.result->source) : "",
                    .unprotected = change.unprotected,
                    .mean_lost_work_s = change.mean_lost_work.value_or(Seconds{-1}).value};
  for (std::size_t phase = 0; phase < phase_count; ++phase)
    stop.time_s[phase] = to_seconds(change.time.all[phase]).value;
  return stop;
}

RunLog::Stop stop_of(const Workload& workload, const job::Outcome& run, const job::Reconfiguration& change,
                     bool uses_memory) {
  RunLog::Stop stop = brief_stop_of(run, change);
  stop.stopped_at = change.stopped_at;
  stop.batch_share = static_cast<double>(change.from.batch()) / workload.training.global_batch;
  stop.explanation = explanation_of(change, *workload.model, uses_memory) + choice_of(change);
  stop.document = reconfiguration_json(workload, change).dump();
  for (const auto& [phase, time] : change.spans)
    stop.spans.emplace_back(static_cast<int>(phase), to_seconds(time).value);
  if (change.protected_at) stop.protected_s = to_seconds(*change.protected_at).value;
  if (const std::optional<job::Reconfiguration::Result>& result = change.result) {
    stop.resumed_s = to_seconds(result->at).value;
    stop.resumed_from = result->version;
    stop.bytes = result->bytes.value;
  }
  return stop;
}

}  // namespace

RunLog stops_of(const job::Outcome& run) {
  RunLog run_log;
  run_log.stops.reserve(run.reconfigurations.size());
  for (const job::Reconfiguration& change : run.reconfigurations)
    run_log.stops.push_back(brief_stop_of(run, change));
  return run_log;
}

RunLog run_log_of(recovery::PlanCache& plans, job::Outcome run) {
  const Workload& workload = plans.step_cache().spec().workload;
  RunLog run_log{.start_s = to_seconds(run.start ? run.start->at : run.elapsed).value,
                 .end_s = to_seconds(run.elapsed).value,
                 .events = event_lines(workload, run)};
  for (const auto& [at, changes] : run.incidents) {
    const faults::ClusterChanges shown{.failed = changes.failed,
                                       .resize = changes.resize,
                                       .crashed = changes.crashed,
                                       .hung = changes.hung,
                                       .noticed = changes.noticed,
                                       .maintenance = changes.maintenance};
    if (!shown.empty())
      run_log.marks.push_back(
          {to_seconds(at).value, output::describe(shown), !explains(shown, policy::Cause::failure)});
  }
  const bool uses_memory = plans.policy().recovers_from_nodes();
  run_log.stops.reserve(run.reconfigurations.size());
  for (job::Reconfiguration& change : run.reconfigurations)
    run_log.stops.push_back(stop_of(workload, run, std::exchange(change, {}), uses_memory));
  for (job::Decision& decision : run.decisions)
    run_log.decisions.push_back(decision_line(std::exchange(decision, {})));
  return run_log;
}

}  // namespace elsim::study
