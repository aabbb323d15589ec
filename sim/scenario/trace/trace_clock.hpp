#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "sim/scenario/reader.hpp"
#include "sim/scenario/trace/timestamps.hpp"

namespace elsim::scenario {

/// What is wrong with a row or an event. Whoever reads it adds the place.
class BadEntry : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The key or the flag that stands for a value, to name in a message.
std::string spelled(const Value& value);

/// "ms" or "hours" as a time; nothing for any other word.
std::optional<Seconds> unit_named(std::string_view word);

/// Reads the times of one trace, and sees that they are all of one kind: dates, or times since it began.
class TraceClock {
 public:
  /// Thrown when a date shows that those before it were read the wrong way round. The clock now
  /// knows better, and the trace must be read again.
  struct StartOver {};

  /// Either value may be missing.
  TraceClock(const Value& unit, const Value& date_order);

  /// `usual_unit` is that of a bare number, if the format or the column's name tells. Throws BadEntry.
  Time read(std::string_view text, std::optional<Seconds> usual_unit = std::nullopt);
  /// Whether times count from 1970.
  bool has_dates() const { return kind_ != Kind::elapsed; }
  /// Whether some were in a zone other than UTC.
  bool has_offsets() const { return has_offsets_; }
  /// The key or the flag that tells the order of day and month.
  const std::string& order_key() const { return order_key_; }
  /// Why the dates read so far could be meant in two ways, if they could.
  std::optional<std::string> doubt() const;

 private:
  enum class Kind : std::uint8_t { elapsed, local_date, zoned_date };

  Time read_date(const Timestamp& stamp, std::string_view text);
  Time read_amount(std::string_view text, std::optional<Seconds> usual_unit);
  void keep_to(Kind kind, std::string_view text);

  std::optional<Seconds> unit_;
  std::string unit_key_;
  std::string order_key_;
  std::optional<DateOrder> order_;
  std::string unsure_date_;     // one that was taken as day first, for want of knowing
  bool year_may_lead_ = false;  // in that one
  bool has_offsets_ = false;
  Kind kind_ = Kind::elapsed;
  std::string first_;  // time, which set the kind
};

}  // namespace elsim::scenario
