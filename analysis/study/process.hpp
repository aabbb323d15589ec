#pragma once

#include <functional>
#include <optional>
#include <string>

#include <sys/types.h>

#include "analysis/output/posix.hpp"

namespace elsim::study {

/// A forked copy of this program that answers each one-line request with any number of lines. Threads would
/// not work, because SimGrid allows one engine in each process. The child is killed when this object is
/// destroyed.
class Process {
 public:
  using Send = std::function<void(const std::string& lines)>;
  using Serve = std::function<void(const std::string& request, const Send& send)>;

  /// The child closes its copy of the descriptor `lock`. A lock lasts while any copy is open, and the child
  /// of a killed program outlives it for a moment.
  Process(const Serve& serve, int lock);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  struct Exit {
    std::string reason;
    bool is_out_of_time = false;  // Another worker would meet the same limit.
  };

  /// Returns the socket to poll before calling `receive`, which otherwise blocks.
  int socket() const { return socket_.number(); }
  void ask(const std::string& request) const;
  /// Returns the complete lines that have arrived, or nothing once the process has died.
  std::optional<std::string> receive();
  /// Waits for the dead process, and describes its exit status or the signal that killed it.
  Exit wait_for_exit();

 private:
  output::Descriptor socket_;
  pid_t id_ = 0;
  std::string partial_line_;
};

/// Returns the number of cores that this process may use.
int usable_cores();

}  // namespace elsim::study
