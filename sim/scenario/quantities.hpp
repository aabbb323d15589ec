#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sim/base/units.hpp"

namespace elsim::scenario {

// Parsers for numbers with units. Each returns nothing unless the whole text is one finite value. A time,
// size or bandwidth may omit its unit only if it is zero.

/// Parses a number such as "4096", "1e12", "1_000" or "15T". The suffixes are k, M, B or G, and T.
std::optional<double> parse_number(std::string_view text);
/// Parses a time such as "30s", "2 h" or "1h30m".
std::optional<Seconds> parse_time(std::string_view text);
/// Parses a size such as "80GB" (units of 10^9 bytes) or "80GiB" (units of 2^30 bytes).
std::optional<Bytes> parse_bytes(std::string_view text);
/// Parses a bandwidth in bytes, such as "50GB/s", or in bits, such as "400Gbps" or "400 Gb/s".
std::optional<Bandwidth> parse_bandwidth(std::string_view text);
/// Parses a positive whole number followed by one of `words`, such as "8 steps".
std::optional<double> parse_count_of(std::string_view text, std::initializer_list<std::string_view> words);

/// Returns a hint to append to an error message if the rejected text could mean two things, and otherwise an
/// empty string.
std::string ambiguity_in(std::string_view text);

}  // namespace elsim::scenario
