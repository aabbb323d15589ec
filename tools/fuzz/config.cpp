// Fuzzes the readers of Hugging Face, Megatron and Aceso config files.

#include "fuzz.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace elsim::fuzz;
  const Input input(data, size);
  if (input.may_leave_folder()) return -1;
  const std::string cluster = "}\ncluster: {nodes: 8}";
  attempt([&] { read("model: {hf_config: " + input.file() + cluster); });
  attempt([&] { read("model: {megatron_config: " + input.file() + cluster); });
  attempt([&] { read("model: gpt-2\nlayout: {aceso_config: " + input.file() + cluster); });
  return 0;
}
