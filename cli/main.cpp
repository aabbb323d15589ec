#include <csignal>
#include <iostream>

#include "analysis/study/interrupt.hpp"
#include "cli/cli.hpp"

/// jemalloc reads its options from this variable. With huge pages, a large job spends far less time in page
/// faults.
extern "C" {
[[gnu::visibility("default")]] const char* malloc_conf = "thp:always";
}

int main(int argc, char** argv) {
  elsim::cli::prepare_process();
  const int status = elsim::cli::run_cli({argv + 1, argv + argc}, {std::cout, std::cerr});
  // Raise the signal again, because a shell stops a loop only if the command dies of the Ctrl-C.
  if (const int signal = elsim::study::interrupting_signal(); signal != 0) std::raise(signal);
  return status;
}
