#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <queue>
#include <span>
#include <vector>

#include "sim/base/fidelity.hpp"
#include "sim/engine/network.hpp"
#include "sim/engine/timer_queue.hpp"

namespace elsim::engine {

/// A discrete-event simulation of timers and flows, on a clock that starts at 0. The caller gives each timer
/// or flow a tag and asks which one ends next. Events at the same instant are reported in a deterministic
/// order.
class Engine {
 public:
  explicit Engine(Bottlenecks platform, Fidelity fidelity = Fidelity::jump);

  Seconds now() const { return now_; }

  void wait(int tag, Seconds time) { send(tag, -1, {}, time); }
  /// Starts a flow that waits for `latency` and then carries `bytes` on each stream of the route.
  void send(int tag, int route, Bytes bytes, Seconds latency) { send_at(tag, route, bytes, now_ + latency); }
  /// As `wait` and `send`, with the time on the clock at which the timer ends or the bytes begin to flow.
  void wait_until(int tag, Seconds at) { send_at(tag, -1, {}, at); }
  void send_at(int tag, int route, Bytes bytes, Seconds at);
  /// Stops a flow whose latency has passed, and returns the bytes that each stream had left. A flow that ends
  /// at this very instant has nothing left, and `next` will not report it.
  Bytes cancel(int tag);
  /// A timer that is still running, or a flow whose latency has not passed.
  struct Waiting {
    Seconds left;
    Bytes bytes;
  };
  /// Stops all of those, and returns them by their tags.
  std::map<int, Waiting> cancel_timers();
  /// Advances the clock until a timer or flow ends, and returns its tag. Returns nothing if none ends by
  /// `until`.
  std::optional<int> next(Seconds until = {std::numeric_limits<double>::infinity()});

 private:
  struct Timer {
    int tag = 0;
    int route = -1;
    Bytes bytes;
  };

  void begin(int tag, int route, Bytes bytes);
  void prepare_change();

  std::unique_ptr<Network> network_;
  Seconds now_;
  Seconds network_now_;               // The network's time, which lags `now_` while only timers fire.
  std::optional<Seconds> flow_ends_;  // Time from `network_now_` until the next flow ends.
  bool flows_changed_ = false;
  TimerQueue<Timer> timers_;
  std::vector<int> ended_;
  std::size_t reported_ = 0;
};

}  // namespace elsim::engine
