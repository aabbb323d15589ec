#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "sim/scenario/reader.hpp"
#include "sim/scenario/trace/timestamps.hpp"

namespace elsim::scenario {

inline const Choices<DateOrder> date_order_words{{"dmy", DateOrder::day_first},
                                                 {"mdy", DateOrder::month_first}};

/// An error in one row or event of a trace. The reader that catches it adds the file and the line.
class BadEntry : public std::runtime_error {
 public:
  template <class... Args>
  explicit BadEntry(fmt::format_string<Args...> why, Args&&... args)
      : std::runtime_error(fmt::format(why, std::forward<Args>(args)...)) {}
};

/// Returns the name of the key or the flag that sets a value, for use in a message.
std::string key_or_flag(const Value& value);

/// Returns the length of a unit of time, such as "ms" or "hours", or nothing for any other word.
std::optional<Seconds> unit_named(std::string_view word);

/// Reads the times of one trace, and checks that they are all of one kind: dates with a zone, dates without
/// one, or times since the trace began.
class TraceClock {
 public:
  /// Thrown when a date shows that the month comes first, after earlier dates were read with the day first.
  /// The clock keeps the right order, and the caller must read the trace again from its start.
  struct StartOver {};

  /// `unit` is the unit of bare numbers, and `date_order` is dmy or mdy. The user may give neither.
  TraceClock(const Value& unit, const Value& date_order);

  /// Reads one time, or throws BadEntry. `usual_unit` is the unit of a bare number according to the trace's
  /// format or the column's name; a unit that the user gave overrides it.
  Time read(std::string_view text, std::optional<Seconds> usual_unit = std::nullopt);
  /// Whether the times are dates, which count from 1970.
  bool has_dates() const { return kind_ != Kind::elapsed; }
  /// Whether any date so far was in a zone other than UTC.
  bool has_offsets() const { return has_offsets_; }
  /// The name of the key or the flag that sets the order of day and month.
  const std::string& order_key() const { return order_key_; }
  /// Returns an error message if the dates read so far leave the order of day and month ambiguous.
  std::optional<std::string> order_error() const;

 private:
  enum class Kind : std::uint8_t { elapsed, local_date, zoned_date };

  Time read_date(const Timestamp& stamp, std::string_view text);
  Time read_amount(std::string_view text, std::optional<Seconds> usual_unit);
  void check_kind(Kind kind, std::string_view text);

  std::optional<Seconds> unit_;
  std::string unit_key_;
  std::string order_key_;
  std::optional<DateOrder> order_;
  std::string unsure_date_;     // the first date that was read while the order of day and month was unknown
  bool year_may_lead_ = false;  // whether `unsure_date_` has a year of two digits, which could come first
  bool has_offsets_ = false;
  Kind kind_ = Kind::elapsed;
  std::string first_;  // the text of the first time, which set `kind_`
};

}  // namespace elsim::scenario
