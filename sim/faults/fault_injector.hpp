#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <queue>
#include <variant>

#include "sim/faults/cluster_changes.hpp"
#include "sim/faults/fault_spec.hpp"
#include "sim/faults/node_states.hpp"

namespace elsim::faults {

/// Generates the cluster's events for one run, in order of time, from the script, the fault rates and the
/// trace. Each node draws each kind of fault from its own random stream, in wall-clock time, so every policy
/// sees the same faults.
class FaultInjector {
 public:
  /// The spec and the cluster must outlive the injector. With a trace, some nodes may be down from the start;
  /// they are not counted as failures. A flap that lasts for `link_timeout` is a failure.
  FaultInjector(const FaultSpec& spec, const Cluster& cluster, int run, Time link_timeout = never);

  Time next_time() const { return queue_.empty() ? never : queue_.top().at; }
  /// Applies all events that are due at `next_time`, and returns what changed. The result may be empty, for
  /// example if a fault hits a node that is already down.
  ClusterChanges pop();

  bool is_up(int node) const { return states_.is_up(node); }
  int nodes_up() const { return states_.nodes_up(); }
  const std::set<int>& down() const { return states_.down(); }
  /// Returns how many times the node has failed and lost its state.
  int losses(int node) const { return states_.losses(node); }
  /// Returns whether the node is up and has received a preemption notice.
  bool is_warned(int node) const { return states_.is_warned(node); }
  int nodes_warned() const { return states_.nodes_warned(); }
  /// Returns the nodes that run below full speed, whether they are up or down.
  const std::map<int, NodeSpeed>& slow_nodes() const { return states_.slow_nodes(); }
  /// Returns the nodes whose link is down for less than the timeout.
  const std::multiset<int>& flapping() const { return states_.flapping(); }
  /// Returns a number from 0 to 1 that decides whether an attempt to recover from the fault at that time
  /// works. It is the same for every policy that makes an attempt of that name.
  double luck(Time fault, int attempt) const;
  /// Returns the largest number of nodes that can ever be up again, or nothing while scripted joins or
  /// resizes are still to come.
  std::optional<int> most_nodes_ever() const;

 private:
  // The following structs are the kinds of event that can be in the queue.
  struct Scripted {
    const ScriptedEvent* event = nullptr;
  };
  /// A random fault. `clock` says which node or rack it belongs to; see `Fault::clocks`.
  struct Drawn {
    const Fault* fault = nullptr;
    int clock = 0;
    std::int64_t count = 0;  // Number of this fault on its clock, counted from 1.
  };
  struct Replayed {
    Outage outage;
  };
  /// The end of a notice period, at which the node fails.
  struct Preemption {
    int node = 0;
    int ticket = 0;
    Time until{};
  };
  struct Repair {
    int node = 0;
  };
  struct SlowdownEnd {
    int node = 0;
    NodeSpeed speed;
  };
  struct FlapEnd {
    int node = 0;
  };
  struct CorruptionNoticed {
    int node = 0;
    Time repair{};
  };
  struct MaintenanceDue {};
  using Due = std::variant<Scripted, Drawn, Replayed, Preemption, Repair, SlowdownEnd, FlapEnd,
                           CorruptionNoticed, MaintenanceDue>;

  struct Entry {
    Time at{};
    std::uint64_t sequence = 0;
    Due due;

    bool operator<(const Entry& other) const {
      return at != other.at ? at > other.at : sequence > other.sequence;
    }
  };

  void push(Time at, const Due& due);
  void apply(const Scripted& scripted);
  void apply(const Drawn& drawn);
  void apply(const Replayed& replayed);
  void apply(const Preemption& preemption);
  void apply(const Repair& repair) { states_.repair(repair.node, now_); }
  void apply(const SlowdownEnd& end) { states_.end_slowdown(end.node, end.speed); }

  void apply(const FlapEnd& end) { states_.end_flap(end.node); }
  void apply(const CorruptionNoticed& noticed);
  void apply(MaintenanceDue due);

  /// Shortens a gap between faults if its clock is that of a lemon.
  Time gap_on(const Fault& fault, int clock, Time gap) const;
  void begin_flap(int node, Time duration);
  void begin_corruption(int node, Time unnoticed, Time repair);
  RandomStream stream_of(const Fault& fault, int clock, std::int64_t count) const;
  void replay_next(int node);
  void take_down(int node, Time notice, Time repair);
  void slow_down(int node, NodeSpeed speed, Time duration);

  const FaultSpec* spec_;
  const Cluster* cluster_;
  RandomStream stream_;
  Time link_timeout_;
  std::vector<bool> lemons_;  // By node; empty if there are none.
  NodeStates states_;
  std::optional<Replay> replay_;
  std::priority_queue<Entry> queue_;
  std::uint64_t sequence_ = 0;
  Time now_{};
  int joins_and_resizes_left_ = 0;  // Number of scripted joins and resizes still to come.
  std::optional<int> resize_;
  std::optional<Time> maintenance_;
};

}  // namespace elsim::faults
