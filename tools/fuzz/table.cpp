// Fuzzes the CSV reader.

#include "fuzz.hpp"
#include "sim/scenario/csv_reader.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace elsim::fuzz;
  const Input input(data, size);
  attempt([&] { elsim::scenario::parse_csv(input.text(), "fuzz", "id"); });
  attempt([&] { elsim::scenario::parse_csv(input.text(), "fuzz"); });
  return 0;
}
