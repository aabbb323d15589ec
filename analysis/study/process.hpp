#pragma once

#include <functional>
#include <optional>
#include <string>

#include <sys/types.h>

#include "analysis/output/posix.hpp"

namespace elsim::study {

/// A forked copy of this program that answers requests, a line each, with any number of lines. SimGrid is
/// one per process, so threads would not do. It ends with its owner.
class Process {
 public:
  using Send = std::function<void(const std::string& lines)>;
  using Serve = std::function<void(const std::string& request, const Send& send)>;

  explicit Process(const Serve& serve);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// That has something to read when `receive` would not wait.
  int socket() const { return socket_.number(); }
  void ask(const std::string& request) const;
  /// The whole lines that have come; nothing once the process has died.
  std::optional<std::string> receive();
  /// What it died of.
  std::string fate();

 private:
  output::Descriptor socket_;
  pid_t id_ = 0;
  std::string partial_line_;
};

/// The cores that this process may use.
int usable_cores();

}  // namespace elsim::study
