// Fuzzes the reader of job histories.

#include "fuzz.hpp"
#include "sim/scenario/trace/job_history.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace elsim::fuzz;
  const Input input(data, size);
  attempt([&] { elsim::scenario::read_job_history(input.file()); });
  return 0;
}
