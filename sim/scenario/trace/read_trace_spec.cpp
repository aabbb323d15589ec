#include "sim/scenario/trace/read_trace_spec.hpp"

#include <fmt/format.h>

#include "sim/scenario/trace/trace_clock.hpp"
#include "sim/scenario/trace/trace_file.hpp"

namespace elsim::scenario {
namespace {

/// Says how a trace is laid over a cluster whose nodes do not match its own one to one.
std::string describe_mapping(const faults::FailureTrace& trace, int nodes) {
  const bool placed = trace.identity == faults::FailureTrace::Identity::place;
  std::string how;
  if (nodes < trace.nodes) {
    how = fmt::format("each run replays {} of its {} nodes, {}drawn from the seed", nodes, trace.nodes,
                      placed ? "a block of neighbours " : "");
  } else if (nodes > trace.nodes) {
    how = fmt::format(
        "its {} nodes are laid {:.3g} times over the cluster's {}, each further copy begun at a time drawn "
        "from the seed",
        trace.nodes, static_cast<double>(nodes) / trace.nodes, nodes);
  } else {
    how = fmt::format("its {} nodes take places in the cluster that are drawn from the seed", nodes);
  }
  if (trace.identity == faults::FailureTrace::Identity::count)
    how += "; it has only counts, so who fails is drawn too";
  return how;
}

Format column_keys() {
  const Keys meanings{"the time of an event or a count",
                      "its date, if that has a column of its own",
                      "the node",
                      "the event or the state",
                      "the start of an outage",
                      "its end",
                      "the number of nodes that are up"};
  Format map;
  for (std::size_t role = 0; role < column_roles.size(); ++role)
    map.keys.push_back({column_roles[role], Format::text, unset,
                        fmt::format("The header of the column with {}.", meanings[role])});
  return map;
}

void check_trace_count(const Value& key, const faults::TraceSpec& played, const planner::JobSpec& spec) {
  const faults::FailureTrace& trace = *played.trace;
  const Time length = std::min(spec.until.time.value_or(Time{}) + played.notice, played.length());
  const double expected =
      static_cast<double>(std::ranges::count_if(trace.outages, &faults::Outage::is_failure)) *
      played.rate_scale * (to_seconds(length) / to_seconds(trace.span)) * spec.workload.cluster.all_nodes() /
      trace.nodes;
  if (expected > faults::most_failures) {
    key.fail("gives about {:.2g} failures in one run, and the most is {}; shorten until.time", expected,
             faults::most_failures);
  }
}

}  // namespace

const Format& trace_keys() {
  static const Format keys{
      {"trace", Format::text, unset, "A log of failures to replay."},
      {"trace_nodes", Format::count,
       derived("the cluster's with its spares, or the names in the log if they are more"),
       "How many nodes the log was recorded on. A log names only those that failed, so this sets the rate; "
       "give it if you vary the cluster."},
      {"window",
       {{"from", Format::text, derived("its start"),
         "A date, with a zone if the log has zones and is not in UTC, or a time from the log's start."},
        {"to", Format::text, derived("its end"), "The same for the end."}},
       unset,
       "The part of the log to replay. It may reach beyond the entries, to say that nothing happened there."},
      {"rate_scale", Format::number, "1",
       "Plays the log this many times as fast, looping to fill its own length. Outages shorten too, so the "
       "availability stays."},
      {"repeat", Format::boolean, "false",
       "Whether the log plays again when it ends. Otherwise the nodes stay as they are then."},
      {"notice", Format::time, "0s", "How long before each failure in the log its node is warned."},
      {"time_unit", Format::text, derived("from the header"),
       "The unit of bare numbers in the log: `ms`, `s`, `min`, `h` or `d`."},
      {"date_order", words(date_order_words), derived("from the dates"),
       "The order of day and month, for a log in which no day is above 12."},
      {"columns", column_keys(), unset, "The log's own names for its columns."}};
  return keys;
}

faults::TraceSpec read_trace_spec(const Value& failures, const planner::JobSpec& spec,
                                  std::vector<std::string>& notes) {
  const int nodes = spec.workload.cluster.all_nodes();
  const std::string path = failures["trace"].text();
  const Value window = failures["window"];
  ColumnNames columns;
  for (const std::string& role : column_roles) {
    if (const Value name = failures["columns"][role]) columns[role] = name.text();
  }
  TraceFile file =
      read_trace(path, {failures["trace_nodes"], window["from"], window["to"], failures["time_unit"],
                        failures["date_order"], failures["repair"], nodes, columns});
  if (failures["repair"] && !file.took_repair &&
      std::ranges::none_of(spec.faults, &faults::Fault::takes_down))
    failures["repair"].fail(file.name + " has repair times of its own; leave this out");

  faults::TraceSpec played{std::make_shared<const faults::FailureTrace>(std::move(file.trace)),
                           failures["rate_scale"].number(1e-3, 1e4), failures["repeat"].boolean(),
                           to_time(failures["notice"].time())};
  check_trace_count(failures["trace"], played, spec);
  if (const std::optional<faults::FailureRates> rates = faults::failure_rates(*played.trace, nodes))
    played.rates = {rates->node_mtbf / played.rate_scale, rates->mean_repair / played.rate_scale};

  notes.insert(notes.end(), file.notes.begin(), file.notes.end());
  if (!played.fits(nodes)) notes.push_back(file.name + ": " + describe_mapping(*played.trace, nodes));
  if (played.length() < spec.until.time.value_or(longest_run)) {
    notes.push_back(
        fmt::format("{}: it ends after {}, and from then on nothing in it changes; to play it again set "
                    "failures.repeat: true",
                    file.name, to_text(to_seconds(played.length()))));
  }
  return played;
}

}  // namespace elsim::scenario
