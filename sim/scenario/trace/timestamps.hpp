#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sim/step/time.hpp"

namespace elsim::scenario {

enum class DateOrder : std::uint8_t { day_first, month_first };

/// A date, perhaps with a time of day and a zone, as it was written.
struct Timestamp {
  int year = 0;
  int month = 0;
  int day = 0;
  bool order_known = true;  // if not, as in 03/04/2026, `day` is the first number and `month` the second
  Time time_of_day{};
  std::optional<Time> zone;  // ahead of UTC
  bool short_year = false;   // so that 26/04/03 could also begin with it

  /// Since 1970; nothing if there is no such date.
  std::optional<Time> since_epoch(DateOrder order) const;
};

/// "2026-04-03T14:05:00Z", "2026/04/03 14:05", "3.4.2026 14:05", "4/3/2026 2:05 PM", "3 Apr 2026", "Apr 3,
/// 2026"
std::optional<Timestamp> parse_timestamp(std::string_view text);

/// "2026-04-03 14:05:00"
std::string timestamp_text(Time since_epoch);

}  // namespace elsim::scenario
