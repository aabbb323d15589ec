#include <csignal>
#include <iostream>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "analysis/study/interrupt.hpp"
#include "cli/cli.hpp"

int main(int argc, char** argv) {
  // Make a file size limit cause a write error, as a full disk does, instead of killing the process.
  std::signal(SIGXFSZ, SIG_IGN);
#ifdef __GLIBC__
  // Keep freed memory in the process. Each simulation frees megabytes that the next one needs again, and
  // getting new pages from the kernel is slow.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
#endif
  const int status = elsim::cli::run_cli({argv + 1, argv + argc}, std::cout, std::cerr);
  // Raise the signal again, because a shell stops a loop only if the command dies of the Ctrl-C.
  if (const int signal = elsim::study::interrupting_signal(); signal != 0) std::raise(signal);
  return status;
}
