#include "cli/progress_bar.hpp"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

namespace elsim::cli {
namespace {

constexpr const char* erase_line = "\r\033[K";
constexpr std::size_t bar_width = 20;
constexpr std::chrono::milliseconds redraw_time{200};

}  // namespace

std::string progress_line(std::size_t done, std::size_t all, Seconds spent) {
  all = std::max({all, done, std::size_t{1}});
  std::string line = fmt::format("[{:.<{}}] {:3}%  {}/{} runs", std::string(bar_width * done / all, '#'),
                                 bar_width, 100 * done / all, done, all);
  if (done == 0) return line;
  const double left = std::ceil(spent.value * static_cast<double>(all - done) / static_cast<double>(done));
  return fmt::format("{}, {} left", line, to_text(Seconds{left}));
}

ProgressBar::ProgressBar(std::ostream& err)
    : err_(&err), on_terminal_(&err == &std::cerr && isatty(STDERR_FILENO) != 0) {}

void ProgressBar::show(std::size_t done, std::size_t all) {
  const Clock::time_point now = Clock::now();
  if (!on_terminal_ || now - drawn_ < redraw_time) return;
  drawn_ = now;
  shown_ = true;
  *err_ << erase_line + progress_line(done, all, {std::chrono::duration<double>(now - began_).count()})
        << std::flush;
}

void ProgressBar::erase() {
  if (std::exchange(shown_, false)) *err_ << erase_line << std::flush;
}

}  // namespace elsim::cli
