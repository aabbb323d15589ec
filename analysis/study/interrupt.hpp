#pragma once

#include <array>
#include <csignal>

namespace elsim::study {

/// While an object of this class exists, SIGINT (Ctrl-C) and SIGTERM are recorded instead of ending the
/// process.
class InterruptWatch {
 public:
  InterruptWatch();
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;
  ~InterruptWatch();

 private:
  std::array<struct sigaction, 2> before_{};
};

/// Returns the signal that the latest InterruptWatch recorded, or 0.
int interrupting_signal();

}  // namespace elsim::study
