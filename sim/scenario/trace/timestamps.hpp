#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sim/base/time.hpp"

namespace elsim::scenario {

enum class DateOrder : std::uint8_t { day_first, month_first };

/// A date as it was written, with its time of day and zone if it has them. The date may not exist.
struct Timestamp {
  int year = 0;
  int month = 0;
  int day = 0;
  bool order_known = true;  // false for 03/04/2026; `day` is then the first number and `month` the second
  Time time_of_day{};
  std::optional<Time> zone;  // the offset from UTC, which is positive east of Greenwich
  bool short_year = false;   // the year has two digits, so 26/04/03 could also have the year first

  /// Returns the time since 1970, or nothing if there is no such date in the years 1970 to 2200. `order` is
  /// used only if the order of day and month is not known.
  std::optional<Time> since_epoch(DateOrder order) const;
};

/// Reads a text such as "2026-04-03T14:05:00Z", "2026/04/03 14:05", "3.4.2026 14:05", "4/3/2026 2:05 PM",
/// "3 Apr 2026" or "Apr 3, 2026". Returns nothing unless the whole text is a timestamp.
std::optional<Timestamp> parse_timestamp(std::string_view written);

/// Formats a time since 1970 as in "2026-04-03 14:05:00".
std::string timestamp_text(Time since_epoch);

}  // namespace elsim::scenario
