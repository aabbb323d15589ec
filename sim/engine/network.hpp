#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sim/engine/bottlenecks.hpp"

namespace elsim::engine {

/// A yielding (low-priority) stream gets this many times less bandwidth than a normal stream on the same
/// link. SimGrid breaks if the penalty is much larger.
inline constexpr double yielding_penalty = 1000;

/// A set of flows that share links with max-min fairness. The network has no latency, and the caller says how
/// much time passes. A process has only one SimGrid instance, so only one Network can be in use at a time.
class Network {
 public:
  Network() = default;
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  virtual ~Network() = default;

  /// Starts a flow. The caller chooses `id`, a small number that no running flow has.
  virtual void start(int id, int route, Bytes bytes) = 0;
  /// Stops the flow and returns the bytes that it still had to send.
  virtual Bytes cancel(int id) = 0;
  /// Recomputes the flows' rates and returns the time until the next flow ends, or nothing if none is
  /// running.
  virtual std::optional<Seconds> share() = 0;
  /// Advances the flows at the rates of the last `share`, and appends the ids of those that ended to `ended`.
  virtual void advance(Seconds time, std::vector<int>& ended) = 0;
};

/// A network whose flows are all SimGrid's.
class SimGridNetwork final : public Network {
 public:
  explicit SimGridNetwork(const Bottlenecks& platform);
  SimGridNetwork(const SimGridNetwork&) = delete;
  SimGridNetwork& operator=(const SimGridNetwork&) = delete;
  ~SimGridNetwork() override;

  void start(int id, int route, Bytes bytes) override;
  Bytes cancel(int id) override;
  std::optional<Seconds> share() override;
  void advance(Seconds time, std::vector<int>& ended) override;

  static constexpr std::size_t many_flows = 64;
  /// Prepares for one flow on each of these routes, which saves time if there are many. No flow may be
  /// running.
  void reserve(const std::vector<int>& routes);
  void set_bandwidth(int link, Bandwidth bandwidth);
  /// The rate that the last `share` gave the flow.
  Bandwidth rate(int id) const;

 private:
  struct Flows;
  std::unique_ptr<Flows> flows_;
};

}  // namespace elsim::engine
