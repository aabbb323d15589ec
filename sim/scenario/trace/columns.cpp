#include "sim/scenario/trace/columns.hpp"

#include <map>
#include <regex>

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include "sim/base/input_error.hpp"

namespace elsim::scenario {
namespace {

constexpr Seconds bamboo_time_unit{1e-3};

/// The order is that of `column_roles`.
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
  std::string zone;
  bool is_given = false;  // whether the user has named the column
};

/// Normalizes a header cell and extracts its unit: "Start time (h)" becomes "starttime" in hours, and "Time
/// (CET)" becomes "time".
Heading heading_of(const std::string& cell) {
  constexpr std::size_t longest = 100;
  static const std::regex zoned(
      R"(^(.*?)[ _]*[(\[ _]((utc|gmt) ?[-+:0-9]*|[-+]\d\d:?\d\d)[)\]]?$|^(.*?) *\(([a-z]{1,3}t|msk|)"
      R"(local|pacific|mountain|central|eastern|[a-z]+/[a-z_]+|iso ?(8601)?)\)$)");
  std::string text = boost::to_lower_copy(cell);
  std::string zone;
  if (std::smatch match; text.size() < longest && std::regex_match(text, match, zoned)) {
    zone = match.str(2) + match.str(5);
    text = match.str(1) + match.str(4);
  }
  Cells words;
  boost::split(words, text, boost::is_any_of(" _-.,/()[]#"));
  std::erase_if(words, [](const std::string& word) { return word.empty() || word == "utc" || word == "in"; });
  if (words.empty()) return {"?"};
  const std::optional<Seconds> unit = unit_named(words.back());
  if (unit) words.pop_back();
  return {boost::join(words, ""), unit, zone.starts_with("iso") ? "" : zone};
}

/// Returns the offset of a zone such as "utc+02:00". An abbreviation has none, since it often ignores summer
/// time.
std::optional<Time> offset_of(const std::string& zone) {
  static const std::regex offset(R"((?:utc|gmt)? ?(?:([-+])(\d\d?):?(\d\d)?)?)");
  std::smatch match;
  if (!std::regex_match(zone, match, offset)) return std::nullopt;
  const auto number = [&](int group) { return match[group].matched ? std::stoi(match[group]) : 0; };
  return std::chrono::minutes(60 * number(2) + number(3)) * (match[1] == "-" ? -1 : 1);
}

/// Brings the ends of outages into the zone of their starts, if the header gives them different ones.
void align_zones(const Heading& start, const Heading& end, Columns& columns) {
  if (start.zone == end.zone || start.zone.empty() || end.zone.empty()) return;
  const std::optional<Time> from = offset_of(start.zone);
  const std::optional<Time> to = offset_of(end.zone);
  if (from && to) {
    columns.what.ahead = *to - *from;
  } else {
    columns.conflict = fmt::format(
        "the starts are in the zone {} and the ends in {}; write each as an offset, such as (UTC+02:00)",
        excerpt(start.zone), excerpt(end.zone));
  }
}

/// Returns the headings, in which a column that the user has named takes the place of any other for its role.
std::optional<std::vector<Heading>> headings_of(const Cells& row, const ColumnNames& given) {
  std::vector<Heading> headings(row.size());
  std::ranges::transform(row, headings.begin(), heading_of);
  for (const auto& [role, usual] : column_names) {
    const auto named = given.find(column_roles[static_cast<std::size_t>(role)]);
    if (named == given.end()) continue;
    auto cell = std::ranges::find_if(
        row, [&](const std::string& text) { return boost::iequals(text, named->second); });
    if (cell == row.end())
      cell = std::ranges::find(row, heading_of(named->second).name,
                               [](const std::string& text) { return heading_of(text).name; });
    if (cell == row.end()) return std::nullopt;
    for (Heading& heading : headings) {
      if (std::ranges::count(usual, heading.name) > 0 && !heading.is_given) heading.name = "?";
    }
    headings[cell - row.begin()].name = usual.front();
    headings[cell - row.begin()].is_given = true;
  }
  return headings;
}

std::optional<Columns> named_columns(const Cells& row, const ColumnNames& given) {
  const std::vector<Heading> headings = headings_of(row, given).value_or(std::vector<Heading>());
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
  if (node && start && (end || given.contains("start")) && !given.contains("time")) {
    Columns columns{TraceFormat::outages, true,     *start,           {}, *node,
                    end.value_or(*start), conflict, find(Role::event)};
    columns.is_slurms =
        headings[node->index].name == "nodename" && headings[start->index].name == "timestart";
    columns.has_ends = end.has_value();
    align_zones(headings[start->index], headings[columns.what.index], columns);
    return columns;
  }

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

std::optional<Columns> columns_of(const Cells& row, const ColumnNames& given) {
  const std::optional<Columns> unnamed = given.empty() ? unnamed_columns(row) : std::nullopt;
  return unnamed ? unnamed : named_columns(row, given);
}

}  // namespace elsim::scenario
