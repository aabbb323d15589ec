#include "sim/scenario/trace/timestamps.hpp"

#include <regex>
#include <sstream>
#include <unordered_map>

// GCC warns of an uninitialized variable in version 3.0.1 of the library.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <date/date.h>
#pragma GCC diagnostic pop

namespace elsim::scenario {
namespace {

/// How to read all the timestamps of one shape. A text's shape is the text with every digit replaced by 0.
struct DateFormat {
  std::string local;   // the date::from_stream format of the date and the time of day
  std::string offset;  // the format of the offset from UTC; the library's %z refuses +5:30
  Timestamp known;     // the fields that follow from the shape alone
  std::optional<std::chrono::hours> half_day;  // 0 for AM and 12 for PM; the library's %I refuses 0:30 AM
};

/// Looks up a shape in the table of formats. Trying each format in turn would not do, because the library
/// ignores how many digits a number has: it would read 03-04-26 as the year 3, and 16:9 as a time of day.
std::optional<DateFormat> date_format_for(const std::string& shape) {
  // A timestamp has up to five parts: weekday, date, time of day, AM/PM and zone name, and offset. The first
  // pattern that matches a part gives its format, into which $1, $2, $3 and $& copy separators and words.
  // The weekday is not checked against the date, and (|0) allows a day such as 003.
  const auto like = [](const char* pattern) { return std::regex(pattern, std::regex::icase); };
  static const std::vector<std::vector<std::pair<std::regex, const char*>>> parts{
      {{like("(((mon|tues|wednes|thurs|fri|satur|sun)day|mon|tue|wed|thu|fri|sat|sun)[, ]*)?"), "$&"}},
      {{like("0{8}(?=T0{6})"), "%Y%m%d"},                             // 20260403
       {like("0000([-/. ])00?\\1[0]0?"), "%Y$1%m$1%d"},               // 2026-04-03
       {like("0000([-/. ])[a-z]+\\1[0]0?"), "%Y$1%b$1%d"},            // 2026-Apr-03
       {like("(|0)00?([-/. ])00?\\2[0]0(?!0)"), "$1%d$2%m$2%y"},      // 3/4/26
       {like("(|0)00?([-/. ])00?\\2[0]{1,4}"), "$1%d$2%m$2%Y"},       // 3.4.2026
       {like("(|0)00?([-/. ])[a-z]+\\2[0]0(?!0)"), "$1%d$2%b$2%y"},   // 3-Apr-26
       {like("(|0)00?([-/. ])[a-z]+\\2[0]{1,4}"), "$1%d$2%b$2%Y"},    // 3 April 2026
       {like("[a-z]+([-/., ]*)00?([-/., ]+)0{1,4}"), "%b$1%d$2%Y"}},  // Apr 3, 2026
      {{like("(T)0{6}([.,]0*)?"), "$1%H%M%S"},                        // T140500
       {like("([T_, ]+)00?(:+)00(:+)00([.,]0*)?"), "$1%H$2%M$3%S"},   // 14:05:00.25
       {like("([T_, ]+)00?(:+)00[.,]0*"), "$1%H$2%M%10S"},            // 14:05.25, read as 14:05:00.25
       {like("([T_, ]+)00?(:+)00"), "$1%H$2%M"}},                     // 14:05
      {{like("[ \u00A0\u202F]*(AM|PM)? *(Z|UTC|GMT)?"), ""}},         // PM UTC
      {{like("([+-])00?(:*)$"), "$1%H$2"}, {like("([+-])00?(:*)00?"), "$1%H$2%M"}}};  // +02 and +02:00
  DateFormat format;
  std::smatch match;
  auto at = shape.begin();
  for (auto part = parts.begin(); part != parts.end() && at != shape.end(); ++part, at = match[0].second) {
    const auto form = std::ranges::find_if(*part, [&](const auto& row) {
      return std::regex_search(at, shape.end(), match, row.first, std::regex_constants::match_continuous);
    });
    if (form == part->end()) return std::nullopt;
    (part + 1 == parts.end() ? format.offset : format.local) += match.format(form->second);
  }
  if (at != shape.end() || format.local.find("%d") == std::string::npos) return std::nullopt;
  const auto has = [&](const char* pattern) { return std::regex_search(shape, like(pattern)); };
  // With points, as in 3.4.2026, the day comes first in every country.
  format.known.order_known = !std::regex_search(format.local, std::regex("%d[-/ ]%m"));
  format.known.short_year = format.local.find("%y") != std::string::npos;
  if (has("Z|UTC|GMT") || !format.offset.empty()) format.known.zone = Time{};
  if (has("AM|PM")) format.half_day = std::chrono::hours(has("PM") ? 12 : 0);
  std::ranges::replace(format.local, ',', '.');  // parse_timestamp does the same to the text
  return format;
}

}  // namespace

std::optional<Time> Timestamp::since_epoch(DateOrder order) const {
  const bool swapped = !order_known && order == DateOrder::month_first;
  const date::year_month_day ymd = date::year(year) / (swapped ? day : month) / (swapped ? month : day);
  if (year < 1970 || year > 2200 || !ymd.ok()) return std::nullopt;  // nanoseconds overflow in 2262
  return date::sys_days(ymd).time_since_epoch() + time_of_day - zone.value_or(Time{});
}

std::optional<Timestamp> parse_timestamp(std::string_view written) {
  using namespace std::chrono_literals;
  if (written.size() > 1000) return std::nullopt;  // std::regex can overflow the stack on a long text
  std::string shape(written);
  std::ranges::replace_if(shape, [](char c) { return c >= '0' && c <= '9'; }, '0');
  // The rows of a log share a few shapes, so each is looked up once. Free text must not fill the memory.
  static thread_local std::unordered_map<std::string, std::optional<DateFormat>> formats;
  if (formats.size() > 10'000) formats.clear();
  const auto [entry, is_new] = formats.try_emplace(shape);
  const std::optional<DateFormat>& format = is_new ? entry->second = date_format_for(shape) : entry->second;
  if (!format) return std::nullopt;

  std::string text(written);
  std::ranges::replace(text, ',', '.');           // the library does not read a decimal comma
  static thread_local std::istringstream stream;  // constructing one takes longer than reading from it
  stream.clear();
  stream.str(text);
  date::fields<Time> read;
  std::chrono::minutes offset{};
  date::from_stream(stream, format->local.c_str(), read, static_cast<std::string*>(nullptr), nullptr);
  // Reading past the offset's sign skips AM or PM, the zone's name, and digits beyond the nanoseconds.
  if (!format->offset.empty())
    date::from_stream(stream.ignore(std::ssize(text), format->offset[0]), &format->offset[1], offset);
  // ISO 8601 allows the hour 24, and a leap second is second 60.
  if (!stream || read.tod.hours() > (format->half_day ? 12h : 24h) || read.tod.minutes() > 59min ||
      read.tod.seconds() > 60s || offset > 14h)
    return std::nullopt;

  Timestamp stamp = format->known;
  // The library would put the years 69 to 99 in the 1900s.
  stamp.year = stamp.short_year ? 2000 + int{read.ymd.year()} % 100 : int{read.ymd.year()};
  stamp.month = static_cast<int>(unsigned{read.ymd.month()});
  stamp.day = static_cast<int>(unsigned{read.ymd.day()});
  stamp.time_of_day = format->half_day ? Time{read.tod} % 12h + *format->half_day : Time{read.tod};
  if (stamp.zone) stamp.zone = format->offset.starts_with('-') ? -offset : offset;
  return stamp;
}

std::string timestamp_text(Time since_epoch) {
  return date::format("%F %T", date::sys_seconds(std::chrono::floor<std::chrono::seconds>(since_epoch)));
}

}  // namespace elsim::scenario
