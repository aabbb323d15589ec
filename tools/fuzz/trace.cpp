// Fuzzes the reader of failure traces.

#include "fuzz.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace elsim::fuzz;
  const Input input(data, size);
  const std::string options =
      size % 2 == 0 ? "" : ", repeat: true, rate_scale: 3, notice: 2min, window: {from: 1h}";
  attempt([&] {
    play(read("model: gpt-2\ncluster: {nodes: 5}\nfailures: {trace: " + input.file() + options + "}").job);
  });
  return 0;
}
