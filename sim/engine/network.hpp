#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sim/engine/bottlenecks.hpp"

namespace elsim::engine {

/// Flows on SimGrid's links, shared max-min fairly. It has no clock and no latency: the caller says how much
/// time passes. SimGrid is one per process, so only one Network can exist at a time.
class Network {
 public:
  explicit Network(const Bottlenecks& platform);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network();

  /// `id` is the caller's name for the flow: a small number that is not in use.
  void start(int id, int route, Bytes bytes);
  /// Returns what the flow still had to send.
  Bytes cancel(int id);
  /// Shares the links out anew and returns the time until the next flow ends, if there is one.
  std::optional<Seconds> share();
  /// Lets time pass at the rates of the last `share`, and appends the flows that ended.
  void advance(Seconds time, std::vector<int>& ended);

 private:
  struct Flows;
  std::unique_ptr<Flows> flows_;
};

}  // namespace elsim::engine
