#include "sim/scenario/trace/trace_clock.hpp"

#include <charconv>

#include "sim/base/input_error.hpp"
#include "sim/scenario/quantities.hpp"

namespace elsim::scenario {
namespace {

constexpr Seconds latest_moment{7e9};  // seconds since 1970, a moment in the 2190s
constexpr Seconds one_day{86400};

// Spreadsheets store a date as a serial number, which counts the days since 30 December 1899.
constexpr double serial_of_1970 = 25569;
constexpr double serial_of_2000 = 36526;
constexpr double serial_of_2100 = 73051;

bool may_be_serial(double number) { return number >= serial_of_2000 && number < serial_of_2100; }

/// Returns the unit (s, ms, us or ns) in which the number is a Unix time between 2001 and 2096, if there is
/// one. No trace lasts long enough for such a number to be seconds since its start.
std::optional<Seconds> unix_unit(double number) {
  for (const double per_second : {1.0, 1e3, 1e6, 1e9}) {
    if (number >= 1e9 * per_second && number < 4e9 * per_second) return Seconds{1 / per_second};
  }
  return std::nullopt;
}

std::optional<double> bare_number(std::string_view text) {
  double number = 0;
  const char* const end = std::to_address(text.end());
  const auto [after, error] = std::from_chars(std::to_address(text.begin()), end, number);
  return error == std::errc{} && after == end && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

}  // namespace

std::string key_or_flag(const Value& value) {
  return value.name().empty() ? value.node().origin : value.name();
}

std::optional<Seconds> unit_named(std::string_view word) {
  if (word == "milliseconds" || word == "millis") word = "ms";
  if (word.empty() || word.find_first_of("0123456789.") != std::string_view::npos) return std::nullopt;
  return parse_time("1 " + std::string(word));
}

TraceClock::TraceClock(const Value& unit, const Value& date_order)
    : unit_key_(key_or_flag(unit)), order_key_(key_or_flag(date_order)) {
  if (unit) {
    unit_ = unit_named(unit.text());
    if (!unit_) unit.fail("expected ms, s, min, h or d, not " + excerpt(unit.node().text));
  }
  if (date_order) order_ = date_order.choice(date_order_words);
}

Time TraceClock::read(std::string_view text, std::optional<Seconds> usual_unit) {
  if (text.empty()) throw BadEntry("the time is missing");
  const std::optional<Timestamp> stamp = parse_timestamp(text);
  return stamp ? read_date(*stamp, text) : read_amount(text, usual_unit);
}

Time TraceClock::read_date(const Timestamp& stamp, std::string_view text) {
  check_kind(stamp.zone ? Kind::zoned_date : Kind::local_date, text);
  has_offsets_ |= stamp.zone.value_or(Time{}) != Time{};
  const bool open = !stamp.order_known && !order_ && stamp.day != stamp.month;
  if (open && stamp.day > 12 && !stamp.short_year) order_ = DateOrder::day_first;
  if (open && stamp.month > 12) {
    order_ = DateOrder::month_first;
    if (!unsure_date_.empty()) throw StartOver{};
  }
  if (open && unsure_date_.empty()) {
    unsure_date_ = text;
    year_may_lead_ = stamp.short_year;
  }
  const DateOrder order = order_.value_or(DateOrder::day_first);
  if (const std::optional<Time> time = stamp.since_epoch(order)) return *time;
  const char* const first = order == DateOrder::day_first ? "day" : "month";
  throw BadEntry("{} is no date from 1970 to 2200{}", excerpt(text),
                 stamp.order_known ? "" : fmt::format(", with the {} first as in the others", first));
}

Time TraceClock::read_amount(std::string_view text, std::optional<Seconds> usual_unit) {
  std::optional<Seconds> time;
  if (const std::optional<double> number = bare_number(text)) {
    std::optional<Seconds> unit = unit_ ? unit_ : usual_unit;
    if (!unit) unit = *number == 0 ? Seconds{1} : unix_unit(*number);
    if (!unit) {
      throw BadEntry(
          "the time {} has no unit; name it in the header, as in time_s or 'start (h)', or give {}{}",
          excerpt(text), unit_key_, may_be_serial(*number) ? ", which is d for a spreadsheet's dates" : "");
    }
    if (*unit == one_day && may_be_serial(*number)) {
      check_kind(Kind::local_date, text);
      // A spreadsheet's fifteen digits are accurate only to a few microseconds, so round to milliseconds.
      return std::chrono::milliseconds(std::llround((*number - serial_of_1970) * one_day.value * 1e3));
    }
    time = *unit * *number;
  } else {
    time = parse_time(text);
  }
  if (!time || *time < Seconds{} || *time > latest_moment) {
    throw BadEntry("expected a time such as 2026-04-03 14:05, 2026-04-03T14:05:00+02:00 or 90min, not {}{}",
                   excerpt(text), ambiguity_in(text));
  }
  const bool is_date = *time > to_seconds(longest_run);
  check_kind(is_date ? Kind::zoned_date : Kind::elapsed, text);
  return std::chrono::microseconds(std::llround(time->value * 1e6));
}

void TraceClock::check_kind(Kind kind, std::string_view text) {
  if (first_.empty()) {
    first_ = text;
    kind_ = kind;
  }
  if (kind == kind_) return;
  const bool both_dates = kind != Kind::elapsed && kind_ != Kind::elapsed;
  throw BadEntry("{} cannot be compared with {}: {}", excerpt(text), excerpt(first_),
                 both_dates ? "give all times a zone, or none"
                            : "give all times as dates, or all as at most ten years from the start");
}

std::optional<std::string> TraceClock::order_error() const {
  if (order_ || unsure_date_.empty()) return std::nullopt;
  return fmt::format(
      "{} could have the day or the month {}first, and no other date tells; give {} as dmy or mdy{}",
      excerpt(unsure_date_), year_may_lead_ ? "or the year " : "", order_key_,
      year_may_lead_ ? ", or write years in full" : "");
}

}  // namespace elsim::scenario
