// Converts records to and from lines of JSON.

#include <cmath>
#include <span>

#include <nlohmann/json.hpp>

#include "analysis/study/records.hpp"

namespace elsim::study {

namespace {

/// elsim 1.0.0 stored a run's figures as a list without names. They are still the first columns, in that
/// order.
constexpr std::size_t positional_figures = 28;

nlohmann::json named_figures(const RunRecord& record) {
  nlohmann::json named;
  for (std::size_t index = 0; index < figures().size(); ++index) {
    if (!std::isnan(record.figures[index])) named[figures()[index].name] = record.figures[index];
  }
  return named;
}

/// A line holds at most this many entries of each list of a log, since its JSON takes several times their
/// memory.
constexpr std::size_t most_in_line = 5000;

/// Calls `visit` with each pointer to a list of a log.
template <class Visit>
void for_each_list(Visit visit) {
  visit(&RunLog::marks);
  visit(&RunLog::stops);
  visit(&RunLog::events);
  visit(&RunLog::decisions);
}

std::size_t parts_in(const RunLog& log) {
  std::size_t longest = 1;
  for_each_list([&](auto list) { longest = std::max(longest, (log.*list).size()); });
  return (longest - 1) / most_in_line + 1;
}

RunLog part_of(const RunLog& log, std::size_t number) {
  RunLog part{log.start_s, log.end_s};
  for_each_list([&](auto list) {
    for (std::size_t i = number * most_in_line; i < std::min((number + 1) * most_in_line, (log.*list).size());
         ++i)
      (part.*list).push_back((log.*list)[i]);
  });
  return part;
}

/// Part 0 replaces any parts that an interrupted run has left.
void enter_part(std::optional<RunLog>& log, int number, RunLog part) {
  if (number == 0 || !log) {
    log = std::move(part);
    return;
  }
  for_each_list(
      [&, &whole = *log](auto list) { std::ranges::move(part.*list, std::back_inserter(whole.*list)); });
}

/// Every release has written the figures of 1.0.0. Later ones may be missing, and unknown ones are ignored.
bool read_figures(RunRecord& record, const nlohmann::json& stored) {
  if (stored.is_array()) {
    record.figures = stored.get<std::vector<double>>();
    record.figures.resize(figures().size(), no_figure);
    return stored.size() == positional_figures;
  }
  for (const Figure& figure : figures()) record.figures.push_back(stored.value(figure.name, no_figure));
  return std::ranges::none_of(std::span(record.figures).first(positional_figures),
                              [](double value) { return std::isnan(value); });
}

}  // namespace

// A field that a journal lacks keeps its default.
// NOLINTBEGIN(misc-const-correctness): the library's macros
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(PolicyStart, infeasible, layout, microbatches, step_s, lossy,
                                                uses_memory, grows, warnings, reference_layout,
                                                reference_step_s, global_batch, overload, derived,
                                                sends_in_vain)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Evidence, smallest_batch, lost_work_variance, layout_gain_s,
                                                faster_keys)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunLog::Mark, at_s, text, planned)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunLog::Stop, at_s, trigger, time_s, stopped_at, batch_share,
                                                source, resumed_s, resumed_from, bytes, unprotected,
                                                mean_lost_work_s, explanation, document, spans, protected_s)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunLog, start_s, end_s, marks, stops, events, decisions)
// NOLINTEND(misc-const-correctness)

std::string start_line(const std::string& key, const PolicyStart& start) {
  return nlohmann::json{{"case", key}, {"opening", start}}.dump() + '\n';
}

void write_run(const std::string& key, int run, const RunRecord& record, const std::optional<RunLog>& run_log,
               const std::function<void(const std::string&)>& write) {
  nlohmann::json line{
      {"case", key}, {"run", run}, {"figures", named_figures(record)}, {"stalled", record.stalled}};
  if (record.evidence) line["evidence"] = *record.evidence;
  if (!record.draws.empty()) line["draws"] = record.draws;
  if (run_log && run == 0) {
    std::size_t part = 0;
    for (; part + 1 < parts_in(*run_log); ++part)
      write(nlohmann::json{{"case", key}, {"part", part}, {"story", part_of(*run_log, part)}}.dump() + '\n');
    if (part > 0) line["part"] = part;
    line["story"] = part_of(*run_log, part);
  }
  write(line.dump() + '\n');
}

void write_records(const Records& records, const std::function<void(const std::string&)>& write) {
  for (const auto& [key, record] : records) {
    if (record.start) write(start_line(key, *record.start));
    for (const auto& [run, figures] : record.runs) write_run(key, run, figures, record.run_log, write);
  }
}

bool enter_line(Records& records, const std::string& line) {
  try {
    const nlohmann::json json = nlohmann::json::parse(line);
    CaseRecord& record = records[json.at("case").get<std::string>()];
    if (json.contains("opening")) {
      record.start = json["opening"].get<PolicyStart>();
      return true;
    }
    if (json.contains("story"))
      enter_part(record.run_log, json.value("part", 0), json["story"].get<RunLog>());
    if (json.contains("part") && !json.contains("run")) return true;
    RunRecord run{.stalled = json.at("stalled")};
    if (!read_figures(run, json.at("figures"))) return false;
    if (json.contains("evidence")) run.evidence = json["evidence"].get<Evidence>();
    run.draws = json.value("draws", run.draws);
    record.runs[json.at("run").get<int>()] = std::move(run);
    return true;
  } catch (const nlohmann::json::exception&) {
    return false;
  }
}

}  // namespace elsim::study
