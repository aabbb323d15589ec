#include "analysis/study/interrupt.hpp"

namespace elsim::study {
namespace {

constexpr std::array watched_signals{SIGINT, SIGTERM};
volatile std::sig_atomic_t noted_signal = 0;

}  // namespace

InterruptWatch::InterruptWatch() {
  noted_signal = 0;
  struct sigaction action{};
  action.sa_handler = [](int signal) { noted_signal = signal; };
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < watched_signals.size(); ++i)
    sigaction(watched_signals[i], &action, &before_[i]);
}

InterruptWatch::~InterruptWatch() {
  for (std::size_t i = 0; i < watched_signals.size(); ++i)
    sigaction(watched_signals[i], &before_[i], nullptr);
}

int interrupting_signal() { return noted_signal; }

}  // namespace elsim::study
