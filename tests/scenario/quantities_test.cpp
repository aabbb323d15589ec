#include "sim/scenario/quantities.hpp"

#include "support/catch.hpp"

namespace elsim::test {

TEST_CASE("GB is 10^9 bytes, GiB is 2^30, and Gbps is bits", "[scenario]") {
  CHECK(scenario::parse_bytes("80GB") == Bytes{80e9});
  CHECK(scenario::parse_bytes("1.5 GiB") == Bytes{1.5 * 1024 * 1024 * 1024});
  CHECK(scenario::parse_bandwidth("400Gbps") == Bandwidth{50e9});
  CHECK(scenario::parse_bandwidth("400 Gb/s") == Bandwidth{50e9});
  CHECK(scenario::parse_bandwidth("50GB/s") == Bandwidth{50e9});
}

TEST_CASE("Times and numbers are read as people write them", "[scenario]") {
  CHECK(scenario::parse_time("1h30m") == Seconds{5400});
  CHECK(scenario::parse_time("2 days") == Seconds{172800});
  CHECK(scenario::parse_time("0") == Seconds{0});
  CHECK(scenario::parse_number("1e12") == 1e12);
  CHECK(scenario::parse_number("15T") == 15e12);
  CHECK(scenario::parse_number("1_000") == 1000);
}

TEST_CASE("Ambiguous or non-finite quantities are rejected", "[scenario]") {
  for (const char* text : {"", "30", "1h30", "1,5h", "nan s", "inf h", "1e999s", "h", "1h -5min"})
    CHECK_FALSE(scenario::parse_time(text));
  for (const char* text : {"80", "80gb", "80Gb", "80 G", "1 000GB"}) CHECK_FALSE(scenario::parse_bytes(text));
  for (const char* text : {"400", "400gbps", "50GB", "400G"}) CHECK_FALSE(scenario::parse_bandwidth(text));
  for (const char* text : {"1,000", "nan", "0x10", "1 2", "4x"}) CHECK_FALSE(scenario::parse_number(text));
}

}  // namespace elsim::test
