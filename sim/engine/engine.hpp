#pragma once

#include <cstdint>
#include <optional>
#include <queue>
#include <span>
#include <vector>

#include "sim/engine/network.hpp"

namespace elsim::engine {

/// One experiment: timers and flows on a clock that starts at 0. The caller names each with a tag of its own
/// and asks which ends next. What ends at the same instant comes out in a fixed order.
class Engine {
 public:
  explicit Engine(std::span<const Route> routes) : network_(find_bottlenecks(routes)) {}

  Seconds now() const { return now_; }

  void wait(int tag, Seconds time) { send(tag, -1, {}, time); }
  /// After `latency`, each stream of the route carries `bytes`.
  void send(int tag, int route, Bytes bytes, Seconds latency);
  /// Stops a flow that is past its latency, and returns what each stream had left. A flow that ends at this
  /// very instant has nothing left, and `next` will not report it.
  Bytes cancel(int tag);
  /// Moves the clock to the next end and returns its tag; nothing once all have ended.
  std::optional<int> next();

 private:
  struct Timer {
    Seconds at;
    std::uint64_t sequence = 0;
    int tag = 0;
    int route = -1;
    Bytes bytes;

    bool operator<(const Timer& other) const {
      return at != other.at ? at > other.at : sequence > other.sequence;
    }
  };

  void begin(int tag, int route, Bytes bytes);
  void prepare_change();

  Network network_;
  Seconds now_;
  Seconds network_now_;               // lags while only timers fire
  std::optional<Seconds> flow_ends_;  // counted from network_now_
  bool flows_changed_ = false;
  std::priority_queue<Timer> timers_;
  std::uint64_t sequence_ = 0;
  std::vector<int> ended_;
  std::size_t reported_ = 0;
};

}  // namespace elsim::engine
