#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sim/engine/bottlenecks.hpp"

namespace elsim::engine {

/// A set of flows that share SimGrid's links with max-min fairness. The network has no clock and no latency:
/// the caller says how much time passes. A process has only one SimGrid instance, so only one Network can
/// exist at a time.
class Network {
 public:
  explicit Network(const Bottlenecks& platform);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network();

  /// Starts a flow. The caller chooses `id`, a small number that no running flow has.
  void start(int id, int route, Bytes bytes);
  /// Stops the flow and returns the bytes that it still had to send.
  Bytes cancel(int id);
  /// Recomputes the flows' rates and returns the time until the next flow ends, or nothing if none is
  /// running.
  std::optional<Seconds> share();
  /// Advances the flows at the rates of the last `share`, and appends the ids of those that ended to `ended`.
  void advance(Seconds time, std::vector<int>& ended);

 private:
  struct Flows;
  std::unique_ptr<Flows> flows_;
};

}  // namespace elsim::engine
