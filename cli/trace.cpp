// `elsim trace` prints the statistics of a log of failures, and fits failure rates to it.

#include "analysis/trace/trace_report.hpp"
#include "cli/commands.hpp"
#include "sim/base/input_error.hpp"

namespace elsim::cli {
namespace {

scenario::ColumnNames named_columns(const Arguments& arguments) {
  scenario::ColumnNames names;
  for (const std::string& given : arguments.values("column")) {
    const std::size_t equals = given.find('=');
    const scenario::Value role(
        {.kind = scenario::Node::Kind::scalar, .text = given.substr(0, equals), .origin = "--column"});
    if (equals == std::string::npos) role.fail("expected ROLE=HEADER, such as node=Host");
    if (!names.emplace(scenario::column_roles[role.word(scenario::column_roles)], given.substr(equals + 1))
             .second)
      role.fail("{} is named twice; keep one", role.text());
  }
  return names;
}

void describe_trace(const Arguments& arguments, const Console& console) {
  const std::optional<std::filesystem::path> file = arguments.file();
  if (!file) throw InputError("trace takes one file of failures; see 'elsim trace --help'");
  scenario::TraceFile trace =
      scenario::read_trace(*file, {arguments.typed("nodes"), arguments.typed("from"), arguments.typed("to"),
                                   arguments.typed("time-unit"), arguments.typed("date-order"),
                                   arguments.typed("repair"), 0, named_columns(arguments)});
  if (arguments.has("repair") && !trace.took_repair)
    arguments.typed("repair").fail(trace.name + " has repair times of its own; leave this out");
  const std::optional<std::filesystem::path> folder = arguments.results_folder(file->stem().string());
  for (const std::string& note : trace.notes) console.warn(note);
  const trace::TraceReport report = trace::report_trace(std::move(trace));
  const std::string document = trace::trace_json(report);
  console.out << (arguments.has("json") ? document : trace::trace_tables(report)) << std::flush;
  if (folder) arguments.write_results(console, *folder, "trace.json", document, trace::trace_plots(report));
}

}  // namespace

const Command trace_command{
    "trace",
    "TRACE",
    "Show the rates, bursts and repair times in a log of failures, and fit them",
    "elsim trace scenarios/incidents.csv --nodes 16",
    {{"nodes", "N", "how many nodes it was recorded on, with those that never failed"},
     {"from", "WHEN", "begin at this date, or this long after its start"},
     {"to", "WHEN", "end there"},
     {"time-unit", "UNIT", "of times that are bare numbers: ms, s, min, h or d"},
     {"date-order", "ORDER", "of dates such as 03/04/2026: dmy or mdy"},
     {"repair", "TIME", "how long each outage lasts, if the log does not say"},
     repeatable({"column", "ROLE=HEADER",
                 "the column for node, start, end, time, date, event or count; may be repeated"})},
    describe_trace,
    {"trace.json"}};

}  // namespace elsim::cli
