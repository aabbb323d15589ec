#include "sim/scenario/trace/timestamps.hpp"

#include <array>
#include <cctype>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>

namespace elsim::scenario {
namespace {

namespace chrono = std::chrono;

constexpr int last_year = 2200;  // nanoseconds since 1970 run out in 2262

/// Takes the parts of a timestamp off its front.
class Scanner {
 public:
  struct Digits {
    int value = 0;
    int count = 0;
  };

  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  bool at_letter() const { return !done() && std::isalpha(static_cast<unsigned char>(rest_.front())) != 0; }

  /// The character taken, if it is one of these; else 0.
  char any_of(std::string_view characters) {
    if (done() || characters.find(rest_.front()) == std::string_view::npos) return 0;
    const char taken = rest_.front();
    rest_.remove_prefix(1);
    return taken;
  }
  bool skip(std::string_view characters) {
    const std::size_t count = std::min(rest_.find_first_not_of(characters), rest_.size());
    rest_.remove_prefix(count);
    return count > 0;
  }
  bool word(std::string_view word) {
    const auto same = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
    if (!boost::starts_with(rest_, word, same)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  Digits digits(int most) {
    Digits digits;
    for (; digits.count < most && !done() && rest_.front() >= '0' && rest_.front() <= '9'; ++digits.count) {
      digits.value = 10 * digits.value + (rest_.front() - '0');
      rest_.remove_prefix(1);
    }
    return digits;
  }
  void skip_weekday() {
    for (const std::string_view name :
         {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}) {
      if (!word(name) && !word(name.substr(0, 3))) continue;
      skip(", ");
      return;
    }
  }
  /// From 1; 0 if no month is named here.
  int month() {
    constexpr std::array<std::string_view, 12> names{"january",   "february", "march",    "april",
                                                     "may",       "june",     "july",     "august",
                                                     "september", "october",  "november", "december"};
    if (!at_letter()) return 0;
    for (int index = 0; index < std::ssize(names); ++index) {
      if (word(names[index]) || word(names[index].substr(0, 3))) return index + 1;
    }
    return 0;
  }

 private:
  std::string_view rest_;
};

int full_year(Scanner::Digits year) { return year.count == 2 ? 2000 + year.value : year.value; }

std::optional<Timestamp> scan_date(Scanner& text) {
  constexpr std::string_view marks = "-/., ";
  if (text.at_letter()) text.skip_weekday();
  if (const int month = text.month(); month != 0) {
    text.skip(marks);
    const int day = text.digits(2).value;
    return text.skip(marks) ? std::optional(Timestamp{text.digits(4).value, month, day}) : std::nullopt;
  }
  const Scanner::Digits first = text.digits(4);
  const char mark = text.any_of(marks);
  if (first.count == 0 || mark == 0 || mark == ',') return std::nullopt;
  const int named = text.month();
  const int second = named != 0 ? named : text.digits(2).value;
  if (text.any_of(marks) != mark) return std::nullopt;
  if (first.count == 4) return Timestamp{first.value, second, text.digits(2).value};
  const Scanner::Digits year = text.digits(4);
  // With points the day comes first everywhere.
  Timestamp stamp{full_year(year), second, first.value, named != 0 || mark == '.'};
  stamp.short_year = year.count == 2;
  return stamp;
}

std::optional<Time> scan_time_of_day(Scanner& text) {
  const Scanner::Digits hour = text.digits(2);
  if (hour.count == 0 || !text.skip(":")) return std::nullopt;
  const Scanner::Digits minute = text.digits(2);
  const Scanner::Digits second = text.skip(":") ? text.digits(2) : Scanner::Digits{0, 2};
  if (minute.count != 2 || second.count != 2 || hour.value > 24 || minute.value > 59 || second.value > 60)
    return std::nullopt;
  Time time = chrono::minutes(minute.value) + chrono::seconds(second.value);
  if (text.any_of(".,") != 0) {
    const Scanner::Digits fraction = text.digits(9);
    time += Time{std::llround(fraction.value * std::pow(10, 9 - fraction.count))};
    text.skip("0123456789");
  }
  text.skip(" \u00A0\u202F");
  const bool afternoon = text.word("pm");
  if (!afternoon && !text.word("am")) return time + chrono::hours(hour.value);
  if (hour.value > 12) return std::nullopt;
  return time + chrono::hours(hour.value % 12 + (afternoon ? 12 : 0));
}

/// Returns false for an offset that is not one.
bool scan_zone(Scanner& text, std::optional<Time>& zone) {
  text.skip(" ");
  if (text.word("z") || text.word("utc") || text.word("gmt")) zone = Time{};
  const char sign = text.any_of("+-");
  if (sign == 0) return true;
  const Scanner::Digits hours = text.digits(2);
  text.skip(":");
  const Time offset = chrono::hours(hours.value) + chrono::minutes(text.digits(2).value);
  zone = sign == '+' ? offset : -offset;
  return hours.count > 0 && offset <= chrono::hours(14);
}

/// ISO 8601's basic form, as in 20260403T140500Z.
bool is_basic_form(std::string_view text) {
  constexpr std::string_view digits = "0123456789";
  return text.size() >= 15 && text[8] == 'T' && text.find_first_not_of(digits) == 8 &&
         text.find_first_not_of(digits, 9) >= 15;
}

}  // namespace

std::optional<Time> Timestamp::since_epoch(DateOrder order) const {
  const bool swapped = !order_known && order == DateOrder::month_first;
  const chrono::year_month_day date = chrono::year(year) / (swapped ? day : month) / (swapped ? month : day);
  if (year < 1970 || year > last_year || std::max(day, month) > 31 || !date.ok()) return std::nullopt;
  return chrono::sys_days(date).time_since_epoch() + time_of_day - zone.value_or(Time{});
}

std::optional<Timestamp> parse_timestamp(std::string_view text) {
  if (is_basic_form(text)) {
    return parse_timestamp(fmt::format("{}-{}-{}:{}:{}", text.substr(0, 4), text.substr(4, 2),
                                       text.substr(6, 5), text.substr(11, 2), text.substr(13)));
  }
  Scanner scanner(text);
  std::optional<Timestamp> stamp = scan_date(scanner);
  if (!stamp || scanner.done()) return stamp;
  if (!scanner.skip("Tt_, ")) return std::nullopt;
  const std::optional<Time> time = scan_time_of_day(scanner);
  if (!time || !scan_zone(scanner, stamp->zone) || !scanner.done()) return std::nullopt;
  stamp->time_of_day = *time;
  return stamp;
}

std::string timestamp_text(Time since_epoch) {
  const auto day = chrono::floor<chrono::days>(since_epoch);
  const chrono::year_month_day date{chrono::sys_days(day)};
  const chrono::hh_mm_ss time(since_epoch - day);
  return fmt::format("{}-{:02}-{:02} {:02}:{:02}:{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     time.hours().count(), time.minutes().count(), time.seconds().count());
}

}  // namespace elsim::scenario
