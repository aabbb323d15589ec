#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "faults/support.hpp"
#include "support/console.hpp"
#include "support/shared_data.hpp"

namespace elsim::test {
namespace {

Reply trace_reply(const std::string& file, const Sets& flags) {
  return elsim(Sets{"trace", file, "--json", "--no-files"} + flags);
}

nlohmann::json trace_document(const std::string& file, const Sets& flags = {}) {
  const Reply reply = trace_reply(file, flags);
  INFO(reply.err);
  REQUIRE(reply.status == 0);
  return nlohmann::json::parse(reply.out);
}

nlohmann::json described(const std::string& text, const Sets& flags = {}) {
  const Scratch scratch;
  return trace_document(scratch.write("log.csv", text), flags);
}

std::string as_utf16(const std::string& ascii, bool big_endian) {
  std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : ascii) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

}  // namespace

TEST_CASE("The InfiniteHBD trace gives its published figures", "[trace]") {
  const auto file = shared_data("traces/infinitehbd/fault_trace.json");
  if (!file) return;
  const nlohmann::json trace = trace_document(*file, {"--nodes", "400"});
  CHECK(trace["names"] == 231);
  CHECK(trace["failures"] == 582);
  CHECK(trace["span_s"] == Approx(349 * 86400.0).epsilon(0.001));
  CHECK(trace["failures_per_1000_node_days"] == Approx(4.17).margin(0.005));
  CHECK(trace["repair"]["median_s"] == Approx(20.4 * 3600).epsilon(0.003));
  CHECK(trace["repair"]["mean_s"] == Approx(133 * 3600).epsilon(0.004));
  CHECK(trace["bursts"]["failures_within_a_minute"] == Approx(0.2 * 582).epsilon(0.025));
}

TEST_CASE("Bamboo's traces give their published figures", "[trace]") {
  const auto folder = shared_data("traces/bamboo");
  if (!folder) return;
  const nlohmann::json aws = trace_document(*folder + "/p3-trace.csv");
  CHECK(aws["names"] == 177);
  CHECK(aws["nodes"] == 32);
  CHECK(aws["failures"] == 167);
  CHECK(aws["span_s"] == Approx(11.4 * 3600).epsilon(0.005));
  const nlohmann::json gcp = trace_document(*folder + "/v100x1-east1c.txt");
  CHECK(gcp["nodes_up"] == nlohmann::json{{"fewest", 30}, {"most", 80}});
  CHECK(gcp["span_s"] == Approx(24 * 3600).epsilon(0.01));
  CHECK_THAT(gcp["notes"][0], ContainsSubstring("15 of its rows"));
}

TEST_CASE("The same log gives the same result in every supported format and encoding", "[trace]") {
  // Node a is down for the first 1.5 hours, and node b from hour 2 to the end of the day.
  const std::string clean = "time,node,event\n0h,a,down\n1.5h,a,up\n2h,b,down\n24h,b,up\n";
  const std::string with_notes =
      "node,start,end,note\na,2026-03-01T23:00:00Z,2026-03-02T02:30:00+02:00,\"two\nlines, "
      "\"\"quoted\"\"\"\nb,2026-03-02 01:00 UTC,1772492400\n";
  const std::string text = GENERATE_COPY(values<std::string>({
      clean,
      as_utf16(clean, false),
      as_utf16(clean, true),
      "\xEF\xBB\xBFtime,node,event\r\n0,a,down\r\n\r\n90min,a,up\r\n2h,b,down\r\n1d,b,up",
      "time,node,event\r24h,b,up\r1h30m,A,Up\r0h,a,down\r2h,b,down\r",
      "Log, March\n;;\nEvent;Host;Time (h)\nFailed;a;0\nBack;a;1,5\nFailed;b;2\nBack;b;24\n;;\n",
      "node\tstart_s\tend_s\na\t0\t5400\nb\t7200\t86400\n",
      with_notes,
      ("node,start,end\na,20260301T230000Z,20260302T023000+0200\n"
       "b,\"Mon, 02 Mar 2026 01:00 GMT\",1772492400\n"),
      "node,start,end\na,3/12/2026 10:30 PM,3/13/2026 12:00 AM\nb,3/13/2026 0:30,3/13/2026 22:30\n",
      "node,start,end\na,12/03/2026 22:30,13/03/2026 00:00\nb,13.03.2026 00:30,13.3.26 22:30\n",
      "node,start,end\na,\"Feb 28, 2028 22:30\",29-Feb-28\nb,29 February 2028 00:30,2028/02/29 22:30\n",
      "date,time,node,state\n1.3.26,0:00,a,down\n1.3.26,1:30,a,up\n1.3.26,2:00,b,down\n2.3.26,0:00,b,up\n",
      ("Date,Time (CET),Node,Event\n"
       "1.3.26,0:00,a,down\n1.3.26,1:30,a,up\n1.3.26,2:00,b,down\n2.3.26,0:00,b,up\n"),
      "node,start,end,status\nrack 1 node a,0h,1.5h,resolved\nnode 2,2h,24h,resolved\n",
      "node,start,end\na,0h,1h\na,0.5h,1.5h\nb,2h,3h\nb,3h,24h\nb,5h,5h\n",
      "time,node,event\n0h,a,down\n1h,a,down\n1.5h,a,up\n2h,b,down\n24h,b,up\n",
      "0,remove,a\n5400000,add,a\n7200000,remove,b\n86400000,add,b\n",
      R"([{"node_id": "a", "event_time": 0, "event_type": "fault_start", "fault_type": {"node_id": [1]}},
          {"node_id": "a", "event_time": 0.0625, "event_type": "fault_end"},
          {"node_id": 2, "event_time": "2h", "event_type": "fault_start"},
          {"node_id": 2, "event_time": 1, "event_type": "fault_end"}])",
  }));
  CAPTURE(text);
  const nlohmann::json trace = described(text);
  CHECK(trace["nodes"] == 2);
  CHECK(trace["failures"] == 2);
  CHECK(trace["span_s"] == 86400);
  CHECK(trace["availability"] == exactly(24.5 / 48));
  CHECK(trace["repair"]["longest_s"] == 22 * 3600);
}

TEST_CASE("A fault of zero length is a failure, whichever of its rows comes first", "[trace]") {
  const nlohmann::json trace = described("time,node,event\n1h,a,up\n1h,a,down\n2h,a,down\n2h,a,up\n");
  CHECK(trace["failures"] == 2);
  CHECK(trace["availability"] == 1);
}

TEST_CASE("A node whose first event is up was down from the start, and counts as no failure", "[trace]") {
  const nlohmann::json trace = described("time,node,event\n1h,a,up\n2h,b,down\n4h,b,up\n");
  CHECK(trace["failures"] == 1);
  CHECK(trace["availability"] == exactly(5.0 / 8));
}

TEST_CASE("An alert that fires twice is one fault, also in a log that begins during an outage", "[trace]") {
  CHECK(described("time,node,event\n1h,a,up\n2h,a,down\n3h,a,down\n4h,a,up\n",
                  {"--to", "10h"})["availability"] == exactly(0.7));
}

TEST_CASE("A window on a log with time zones needs a time zone too", "[trace]") {
  const Scratch scratch;
  const std::string log =
      scratch.write("log.csv", "node,start,end\na,2026-03-02T03:00+09:00,2026-03-03T03:00+09:00\n");
  CHECK_THAT(trace_reply(log, {"--from", "2026-03-02"}).err, ContainsSubstring("give this one too"));
  CHECK(trace_document(log, {"--from", "2026-03-02T00:00+09:00"})["failures"] == 1);
}

TEST_CASE("The fitted repair time counts an unfinished outage, even if all others are equal", "[trace]") {
  const nlohmann::json trace = described("node,start,end\na,1h,2h\nb,3h,4h\nc,2h,\n", {"--to", "10h"});
  CHECK(trace["fitted"]["repair"]["mean"] == "5h");
}

TEST_CASE("A spot instance that is removed and was never added was there from the start", "[trace]") {
  const nlohmann::json trace = described("0,add,a\n1000,remove,b\n2000,add,c\n4000,remove,a\n");
  CHECK(trace["nodes"] == 2);
  CHECK(trace["availability"] == exactly(7.0 / 8));
}

TEST_CASE("A window can cut a trace, or extend it with quiet time", "[trace]") {
  const std::string log = "node,start,end\na,2026-03-02,2026-03-04\nb,2026-03-05,\n";
  const nlohmann::json wide = described(log, {"--from", "2026-03-01", "--to", "2026-03-11"});
  CHECK(wide["failures"] == 2);
  CHECK(wide["availability"] == exactly(12.0 / 20));
  const nlohmann::json narrow = described(log, {"--from", "1d", "--to", "2.5d"});
  CHECK(narrow["start"] == "2026-03-03 00:00:00");
  CHECK(narrow["failures"] == 0);
  CHECK(narrow["availability"] == exactly(2.0 / 3));
}

TEST_CASE("Flags supply the date order, time unit and repair time that a log leaves open", "[trace]") {
  const std::string dates = "node,start,end\na,03/04/2026,04/04/2026\n";
  CHECK(described(dates, {"--date-order", "dmy"})["span_s"] == 86400);
  CHECK(described(dates, {"--date-order", "mdy"})["span_s"] == 31 * 86400);
  const nlohmann::json serial = described("node,start,end\na,46115.25,46115.5\n", {"--time-unit", "d"});
  CHECK(serial["start"] == "2026-04-03 06:00:00");
  CHECK(serial["span_s"] == 6 * 3600);
  CHECK(described("time,node,event\n1h,a,fail\n3h,a,fail\n", {"--repair", "1h"})["availability"] == 0.5);
}

TEST_CASE("A log that is wrong or ambiguous is refused, with the line and the cause", "[trace]") {
  const std::string events = "time,node,event\n";
  const auto [text, message] = GENERATE_COPY(table<std::string, std::string>({
      {"", "log.csv: not a trace in a known format"},
      {events, "log.csv: has no events"},
      {"time,node\n1h,a\n", "log.csv:2: not a trace"},
      {"0,arrive,a\n5,add,b\n", "log.csv:1: not a trace"},
      {"n/a,add,a\n5,add,b\n", "log.csv:1: not a trace"},
      {events + "90,a,down\n", "log.csv:2: the time '90' has no unit"},
      {events + "-1h,a,down\n", "log.csv:2: expected a time"},
      {events + "nan,a,down\n", "log.csv:2: expected a time"},
      {events + "14:05,a,down\n", "log.csv:2: expected a time"},
      {events + "2026-03-01 14:05 EST,a,down\n", "log.csv:2: expected a time"},
      {events + "2026-02-30,a,down\n", "log.csv:2: '2026-02-30' is no date"},
      {events + "03/04/2026,a,down\n05/04/2026,a,up\n", "'03/04/2026' could have the day or the month first"},
      {events + "26-03-01,a,down\n26-03-02,a,up\n", "or the year first"},
      {events + "13/04/2026,a,down\n04/14/2026,a,up\n", "log.csv:3: '04/14/2026' is no date"},
      {events + "2026-03-01 10:00Z,a,down\n2026-03-01 11:00,a,up\n", "give all times a zone, or none"},
      {events + "2026-03-01,a,down\n5h,a,up\n", "log.csv:3: '5h' cannot be compared"},
      {events + "2006-03-01,a,down\n2026-03-01,a,up\n", "spans more than ten years"},
      {events + "1h,a,exploded\n", "log.csv:2: expected an event such as down or up"},
      {events + "1h,,down\n", "log.csv:2: the node is missing"},
      {events + "1h,\"a,b\",down\n", "looks like several nodes"},
      {events + "1h,gpu-1 gpu-2 gpu-10,down\n", "looks like several nodes"},
      {"date,node,event,minutes\n2026-03-01 09:00,a,down,0\n", "could both say when"},
      {"date,clock,node,event\n2026-03-01,9:30,a,down\n", "'9:30' could be the time of day"},
      {"time (h),nodes (down)\n0,0\n1,2\n", "not a trace"},
      {"time,nodes,event\n1h,3,down\n", "if '3' is a node, call its column 'node'"},
      {"host,start,end,state\na,0h,9h,UP\n", "log.csv:2: says 'UP', but a row with a start and an end"},
      {events + "1,5h,a,down\n", "log.csv:2: has 4 cells, and the header 3"},
      {events + "1h,\"a,down\n2h,b,down\n", "log.csv:2: a quote opens here"},
      {events + std::string(2'000'000, 'x'), "more than 1 MB"},
      {"time_s,node,event\n\"1,500\",a,down\n", "a comma could mark decimals or thousands"},
      {"time_s;node;event\n1,5;a;down\n1.500;a;up\n", "has both '1,5' and '1.500'"},
      {"time_s;node;event\n0;a;down\n3.600;a;up\n", "the point in '3.600' could mark decimals or thousands"},
      {events + "46115.25,a,down\n", "which is d for a spreadsheet's dates"},
      {"time_s,time (h),node,event\n1,1,a,down\n", "say the same"},
      {"node,start,end\na,2h,1h\n", "log.csv:2: the outage ends before it starts"},
      {"time,count\n0,4\n1h,2.5\n", "log.csv:3: expected how many nodes are up"},
      {std::string("PK\x03\x04\0\0", 6), "save a spreadsheet as CSV"},
      {"{\"events\": []}", "log.csv:1: expected a list of objects"},
      {"[\n{\"node_id\": 1, \"event_time\": 2}]", "log.csv:2: the event that ends here has no event_type"},
      {"[{\"node_id\": 1, \"node_id\": 2}]", "node_id: given twice"},
      {"[\n\n{\"node_id\": 1,", "log.csv:3: not valid JSON"},
  }));
  const Scratch scratch;
  const Reply reply = trace_reply(scratch.write("log.csv", text), {});
  CHECK(reply.status == 2);
  CHECK_THAT(reply.err, ContainsSubstring(message));
}

TEST_CASE("Counts that make more than ten million events are refused", "[trace]") {
  std::string text = "time_s,count\n";
  for (int row = 0; row < 100; ++row) text += fmt::format("{},{}\n", row, row % 2 * 1'000'000);
  const Scratch scratch;
  CHECK_THAT(trace_reply(scratch.write("log.csv", text), {}).err,
             ContainsSubstring("more than ten million events"));
}

TEST_CASE("The fit recovers the rates that generated a trace", "[trace]") {
  const double shape = GENERATE(0.6, 1.0);
  const planner::JobSpec spec =
      plain({"cluster.nodes=100", "layout.dp=1", "until={time: 3000d}",
             fmt::format("failures={{node_mtbf: 60d, weibull_shape: {}, "
                         "repair: {{distribution: lognormal, mean: 10h, median: 4h}}}}",
                         shape)})
          .job;
  std::string log = "time_s,node,event\n";
  for (const auto& [at, changes] : play(spec).instants) {
    for (const int node : changes.failed) log += fmt::format("{},{},down\n", at, node);
    for (const int node : changes.joined) log += fmt::format("{},{},up\n", at, node);
  }
  const faults::Fault fit = plain({"failures=" + described(log)["fitted"].dump()}).job.faults.back();
  CHECK(fit.node_mtbf.value == Approx(60 * 86400).epsilon(0.08));
  CHECK(fit.weibull_shape == Approx(shape).margin(0.03));
  CHECK(fit.duration.mean.value == Approx(10 * 3600).epsilon(0.1));
  CHECK(fit.duration.median.value == Approx(4 * 3600).epsilon(0.1));
}

TEST_CASE("The printed block pastes into a scenario, and gives the trace's rate and availability",
          "[trace]") {
  const auto [name, nodes, days] =
      GENERATE(table<std::string, int, int>({{"bamboo/p3-trace.csv", 32, 100},
                                             {"bamboo/v100x1-east1c.txt", 80, 100},
                                             {"infinitehbd/fault_trace.json", 400, 3650}}));
  const auto file = shared_data("traces/" + name);
  if (!file) return;
  const std::string out = elsim({"trace", *file, "--nodes", std::to_string(nodes), "--no-files"}).out;
  const Played played = play(scenario_from(plain_yaml + out.substr(out.find("\n#")),
                                           {fmt::format("cluster.nodes={}", nodes), "layout.dp=1",
                                            fmt::format("until.time={}d", days)})
                                 .job);
  const nlohmann::json trace = trace_document(*file, {"--nodes", std::to_string(nodes)});
  CHECK(trace["node_mtbf_s"] ==
        Approx(played.node_seconds_up / played.count(&faults::ClusterChanges::failed)).epsilon(0.06));
  CHECK(trace["availability"] == Approx(played.node_seconds_up / nodes / days / 86400).margin(0.03));
}

TEST_CASE("trace writes its document and draws its plots", "[trace]") {
  const Scratch scratch;
  const Reply reply = elsim({"trace", source_file("scenarios/incidents.csv"), "--nodes", "16", "--from",
                             "2026-03-01", "--to", "2026-03-15", "--out", scratch / "out"});
  CHECK_THAT(read_file(source_file("docs/failures.md")), ContainsSubstring(reply.out));
  CHECK(nlohmann::json::parse(read_file(scratch / "out/trace.json"))["failures"] == 12);
  for (const std::string plot : {"nodes_up", "failures", "bursts", "repairs"})
    CHECK_THAT(read_file(scratch / ("out/plots/" + plot + ".svg")), ContainsSubstring("</svg>"));
}

TEST_CASE("A moment reads the same in each form of date, time of day and zone", "[trace]") {
  const std::string start = GENERATE(
      as<std::string>{}, "2026-04-23t00:30", "2026/4/23_0:30:00", "2026-Apr-23 00:30", "23.4.26, 0:30",
      "23-APR-26 00:30", "Thursday, April 23, 2026 12:30\u202FAM", "4/23/2026 0:30 am",
      "4/23/2026 12:30:00AM",
      "Mon, 23 Apr 2026 00:30 GMT",  // the weekday is wrong, and is ignored
      "2026-04-22 24:30", "2026-04-23 00:29:60", "20260423T003000,5Z", "2026-04-23T00:30:00.999999999999Z",
      "2026-04-23 6:00 UTC+5:30", "2026-04-23T02:30:00,25+02", "2026-04-22 9:00 PM -0330");
  CAPTURE(start);
  CHECK(described("node,start,end\na,\"" + start + "\",\n", {"--to", "1d"})["start"] ==
        "2026-04-23 00:30:00");
}

TEST_CASE("A year of two digits is in this century", "[trace]") {
  CHECK(described("node,start,end\na,1.3.70,2.3.70\n")["start"] == "2070-03-01 00:00:00");
}

TEST_CASE("A time of day or an offset that is out of range or cut short is refused", "[trace]") {
  const Scratch scratch;
  const std::string time =
      GENERATE(as<std::string>{}, "25:00", "14:60", "14:05:61", "13:05 PM", "14:5", "14:05:0", "14:05+15:00");
  CAPTURE(time);
  const std::string log = scratch.write("log.csv", "time,node,event\n2026-04-23 " + time + ",a,down\n");
  CHECK_THAT(trace_reply(log, {}).err, ContainsSubstring("log.csv:2: expected a time"));
}

TEST_CASE("A ratio in another column is not taken for a time of day", "[trace]") {
  CHECK(described("node,start,end,note\na,2026-04-23,2026-04-24,16:9\n")["failures"] == 1);
}

TEST_CASE("Node names in Latin-1 that differ only in an accent are different nodes", "[trace]") {
  CHECK(described("node,start,end\nn\xE9,0h,1h\nn\xE8,0h,2h\n")["names"] == 2);
}

}  // namespace elsim::test
