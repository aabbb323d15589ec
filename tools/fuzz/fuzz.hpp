#pragma once

// Helpers that the fuzzers share. A reader may accept its input or throw an InputError; anything else is a
// bug.

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

#include <unistd.h>

#include "sim/base/input_error.hpp"
#include "sim/faults/fault_injector.hpp"
#include "sim/scenario/scenario.hpp"

namespace elsim::fuzz {

/// Stores the fuzzer's input as a file in the working folder, and removes the file on destruction.
class Input {
 public:
  Input(const std::uint8_t* data, std::size_t size) : text_(data, data + size) {
    std::ofstream(file_, std::ios::binary) << text_;
  }
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input() { std::filesystem::remove(file_); }

  const std::string& text() const { return text_; }
  const std::string& file() const { return file_; }

  /// Returns whether the input could name a file outside the working folder. A slash in a unit, as in GB/s,
  /// cannot.
  bool may_leave_folder() const {
    for (std::size_t at = text_.find('/'); at != std::string::npos; at = text_.find('/', at + 1)) {
      if (at == 0 || (text_[at - 1] != 'B' && text_[at - 1] != 'b')) return true;
    }
    return text_.find("..") != std::string::npos || text_.find_first_of("\\$") != std::string::npos;
  }

 private:
  std::string text_;
  std::string file_ = "input-" + std::to_string(getpid());
};

void attempt(const auto& reader) {
  try {
    reader();
  } catch (const InputError&) {
    return;
  }
}

inline scenario::Scenario read(const std::string& yaml) {
  return scenario::read_scenario(scenario::parse_yaml(yaml, "fuzz"), "fuzz");
}

/// Plays the first fault events, and aborts if the FaultInjector breaks one of its invariants.
inline void play(const planner::JobSpec& spec) {
  faults::FaultInjector history(spec, spec.workload.cluster, 0);
  for (int instant = 0; instant < 200 && history.next_time() < never; ++instant) {
    const Time now = history.next_time();
    history.pop();
    const bool sound =
        now >= Time{} && history.next_time() > now && history.nodes_warned() >= 0 &&
        history.nodes_warned() <= history.nodes_up() &&
        history.nodes_up() <= history.most_nodes_ever().value_or(spec.workload.cluster.all_nodes());
    if (!sound) std::abort();
  }
}

}  // namespace elsim::fuzz
