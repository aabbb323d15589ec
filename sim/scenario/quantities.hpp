#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sim/base/units.hpp"

namespace elsim::scenario {

// Each returns nothing unless the whole text is one finite value. Only zero may go without its unit.

/// "4096", "1e12", "1_000", "15T" (k, M, B or G, T)
std::optional<double> parse_number(std::string_view text);
/// "30s", "2 h", "1h30m"
std::optional<Seconds> parse_time(std::string_view text);
/// "80GB" (10^9), "80GiB" (2^30)
std::optional<Bytes> parse_bytes(std::string_view text);
/// "50GB/s" (bytes), "400Gbps" or "400 Gb/s" (bits)
std::optional<Bandwidth> parse_bandwidth(std::string_view text);
/// "8 steps" or "8 step", for the words given
std::optional<double> parse_count_of(std::string_view text, std::initializer_list<std::string_view> words);

/// Why a quantity that was not read could mean two things, to follow a message; else empty.
std::string ambiguity_in(std::string_view text);

}  // namespace elsim::scenario
