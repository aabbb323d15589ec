#include "sim/scenario/trace/columns.hpp"

#include <map>
#include <regex>

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include "sim/base/input_error.hpp"

namespace elsim::scenario {
namespace {

constexpr Seconds bamboo_time_unit{1e-3};

enum class Role : std::uint8_t { time, date, node, event, start, end, count };

/// The accepted names for each column, without spaces or punctuation. If a file has two names for one role,
/// the one listed first here is used.
const std::map<Role, Keys> column_names{
    {Role::time, {"timestamp", "datetime", "eventtime", "time", "at", "when", "ts", "t", "elapsed", ""}},
    {Role::date, {"date"}},
    {Role::node,
     {"node", "nodeid", "nodename", "host", "hostname", "machine", "server", "instance", "instanceid"}},
    {Role::event, {"event", "eventtype", "action", "state", "status", "type"}},
    {Role::start,
     {"start", "starttime", "startdate", "started", "startedat", "begin", "down", "downat", "failed",
      "failedat", "from", "timestart"}},
    {Role::end,
     {"end", "endtime", "enddate", "ended", "endedat", "up", "upat", "repaired", "repairedat", "resolved",
      "resolvedat", "to", "timeend"}},
    {Role::count, {"count", "nodes", "nodesup", "nodecount", "instances"}}};

struct Heading {
  std::string name;
  std::optional<Seconds> unit;
};

/// Normalizes a header cell and extracts its unit: "Start time (h)" becomes "starttime" in hours, and "Time
/// (CET)" becomes "time".
Heading heading_of(const std::string& cell) {
  constexpr std::size_t longest = 100;
  static const std::regex zone(R"(^((time|date|start|end)[^(]*)\(([a-z]{1,3}t|msk|(utc|gmt)[-+:0-9]+|local|)"
                               R"(pacific|mountain|central|eastern|iso ?(8601)?)\)$)");
  std::string text = boost::to_lower_copy(cell);
  if (text.size() < longest && text.ends_with(')')) text = std::regex_replace(text, zone, "$1");
  Cells words;
  boost::split(words, text, boost::is_any_of(" _-.,/()[]#"));
  std::erase_if(words, [](const std::string& word) { return word.empty() || word == "utc" || word == "in"; });
  if (words.empty()) return {"?"};
  const std::optional<Seconds> unit = unit_named(words.back());
  if (unit) words.pop_back();
  return {boost::join(words, ""), unit};
}

std::optional<Columns> named_columns(const Cells& row) {
  std::vector<Heading> headings(row.size());
  std::ranges::transform(row, headings.begin(), heading_of);
  std::string conflict;  // an error message, if the name of a column that was looked up appears twice
  const auto find = [&](Role role) -> std::optional<Columns::Column> {
    const auto found = std::ranges::find_first_of(column_names.at(role), headings, {}, {}, &Heading::name);
    if (found == column_names.at(role).end()) return std::nullopt;
    const auto first = std::ranges::find(headings, *found, &Heading::name);
    const auto second = std::ranges::find(first + 1, headings.end(), *found, &Heading::name);
    if (second != headings.end()) {
      conflict = fmt::format("the columns {} and {} say the same; remove or rename one",
                             excerpt(row[first - headings.begin()]), excerpt(row[second - headings.begin()]));
    }
    return Columns::Column{static_cast<std::size_t>(first - headings.begin()), first->unit};
  };
  const auto node = find(Role::node);
  const auto start = find(Role::start);
  const auto end = find(Role::end);
  if (node && start && end)
    return Columns{TraceFormat::outages, true, *start, {}, *node, *end, conflict, find(Role::event)};

  auto date = find(Role::date);
  auto time = find(Role::time);
  if (!time) time = std::exchange(date, std::nullopt);
  const auto what = find(node ? Role::event : Role::count);
  if (!time || !what) return std::nullopt;
  if (node) return Columns{TraceFormat::events, true, *time, date, *node, *what, conflict};
  return Columns{TraceFormat::counts, true, *time, date, *what, *what, conflict, find(Role::event)};
}

std::optional<Columns> unnamed_columns(const Cells& row) {
  const auto is_whole = [](const std::string& cell) {
    return !cell.empty() && cell.find_first_not_of("0123456789") == std::string::npos;
  };
  if (row.size() != 3 || !may_be_time(row[0])) return std::nullopt;
  if (change_meant_by(row[1]) != 0) {
    const bool is_bamboo = boost::iequals(row[1], "add") || boost::iequals(row[1], "remove");
    const std::optional<Seconds> unit = is_bamboo ? std::optional(bamboo_time_unit) : std::nullopt;
    return Columns{TraceFormat::events, false, {0, unit}, {}, {2}, {1}};
  }
  if (change_meant_by(row[2]) != 0) return Columns{TraceFormat::events, false, {0}, {}, {1}, {2}};
  if (parse_timestamp(row[0] + " " + row[1]) && is_whole(row[2]))
    return Columns{TraceFormat::counts, false, {1}, Columns::Column{0}, {}, {2}};
  return std::nullopt;
}

}  // namespace

bool may_be_time(const std::string& cell) {
  return cell.find_first_of("-0123456789") == 0 || parse_timestamp(cell);
}

std::optional<Columns> columns_of(const Cells& row) {
  const std::optional<Columns> unnamed = unnamed_columns(row);
  return unnamed ? unnamed : named_columns(row);
}

}  // namespace elsim::scenario
