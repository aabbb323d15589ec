// Fuzzes the reader of scenario files.

#include "fuzz.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace elsim::fuzz;
  const Input input(data, size);
  // Skip inputs with a step_time, because matching it runs a simulation, which is not part of reading.
  if (input.may_leave_folder() || input.text().find("step_time") != std::string::npos) return -1;
  attempt([&] { play(read(elsim::scenario::read_text(input.file())).job); });
  return 0;
}
