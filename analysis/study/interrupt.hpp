#pragma once

#include <array>
#include <csignal>

namespace elsim::study {

/// While it lives, Ctrl-C and SIGTERM are noted instead of ending the process.
class InterruptWatch {
 public:
  InterruptWatch();
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;
  ~InterruptWatch();

 private:
  std::array<struct sigaction, 2> before_{};
};

/// The signal that the last watch noted, or 0.
int interrupting_signal();

}  // namespace elsim::study
