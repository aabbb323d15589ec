#pragma once

#include <chrono>
#include <ostream>
#include <string>

#include "sim/base/units.hpp"

namespace elsim::cli {

/// Formats the bar, such as "[########............]  42%  420/1000 runs, 12 s left".
std::string progress_line(std::size_t done, std::size_t all, Seconds spent);

/// A progress line that is redrawn in place. It appears only if stderr is a terminal and the work takes long
/// enough.
class ProgressBar {
 public:
  explicit ProgressBar(std::ostream& err);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  void show(std::size_t done, std::size_t all);
  void erase();

 private:
  using Clock = std::chrono::steady_clock;

  std::ostream* err_;
  bool on_terminal_;
  bool shown_ = false;
  Clock::time_point began_ = Clock::now();
  Clock::time_point drawn_ = began_;
};

}  // namespace elsim::cli
