// Fuzzes the readers of launch files: shell scripts, logs, TOML, JSON and YAML.

#include "fuzz.hpp"
#include "sim/scenario/import/launch_file.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace elsim::fuzz;
  const Input input(data, size);
  // Skip inputs that may name other files.
  for (const char* word : {"..", "bases", "extends", "modules"}) {
    if (input.text().find(word) != std::string::npos &&
        input.text().find("hidden_size ..") == std::string::npos)
      return -1;
  }
  attempt([&] {
    const elsim::scenario::Translation options =
        translate(elsim::scenario::load_launch_file(input.file()), 64);
    options.keys("launch");
    options.keys();
    options.notes();
  });
  return 0;
}
