#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <queue>
#include <variant>
#include <vector>

#include "sim/faults/cluster_changes.hpp"
#include "sim/faults/fault_spec.hpp"
#include "sim/faults/node_states.hpp"

namespace elsim::faults {

/// What befalls the nodes in one run. Each node draws each kind of fault from a stream of its own, in
/// wall-clock time, so every policy meets the same history.
class FaultInjector {
 public:
  /// The spec must outlive it. Under a trace, nodes may be down from the start, which counts as no failure.
  FaultInjector(const FaultSpec& spec, const Cluster& cluster, int run);

  Time next_time() const { return queue_.empty() ? never : queue_.top().at; }
  /// Lets the next instant happen. It may change nothing, as when a fault finds its node down.
  ClusterChanges pop();

  bool is_up(int node) const { return states_.is_up(node); }
  int nodes_up() const { return states_.nodes_up(); }
  /// How often the node has failed, and so lost what it held.
  int losses(int node) const { return states_.losses(node); }
  /// Whether it is up, but under notice of preemption.
  bool is_warned(int node) const { return states_.is_warned(node); }
  int nodes_warned() const { return states_.nodes_warned(); }
  /// Those that are not at full pace, up or down.
  const std::map<int, NodeSpeed>& slow_nodes() const { return states_.slow_nodes(); }
  /// The most nodes that can ever be up again; nothing while scripted joins or resizes are still to come.
  std::optional<int> most_nodes_ever() const;

 private:
  // What can be due.
  struct Scripted {
    const ScriptedEvent* event = nullptr;
  };
  struct Drawn {
    const Fault* fault = nullptr;
    int clock = 0;
    std::int64_t count = 0;  // of the faults on that clock before it
  };
  struct Replayed {
    Outage outage;
  };
  struct Preemption {
    int node = 0;
    int ticket = 0;
    Time until{};
  };
  struct Repair {
    int node = 0;
  };
  struct SpellEnd {
    int node = 0;
    NodeSpeed pace;
  };
  using Due = std::variant<Scripted, Drawn, Replayed, Preemption, Repair, SpellEnd>;

  struct Entry {
    Time at{};
    std::uint64_t sequence = 0;
    Due due;

    bool operator<(const Entry& other) const {
      return at != other.at ? at > other.at : sequence > other.sequence;
    }
  };

  void push(Time at, const Due& due);
  void happen(const Scripted& scripted);
  void happen(const Drawn& drawn);
  void happen(const Replayed& replayed);
  void happen(const Preemption& preemption);
  void happen(const Repair& repair) { states_.repair(repair.node, now_); }
  void happen(const SpellEnd& end) { states_.end_spell(end.node, end.pace); }

  Stream stream_of(const Fault& fault, int clock, std::int64_t count) const;
  void replay_next(int node);
  void take_down(int node, Time notice, Time repair);
  void slow_down(int node, NodeSpeed pace, Time duration);

  const FaultSpec* spec_;
  const Cluster* cluster_;
  Stream stream_;
  NodeStates states_;
  std::optional<Replay> replay_;
  std::priority_queue<Entry> queue_;
  std::uint64_t sequence_ = 0;
  Time now_{};
  int rescues_left_ = 0;  // scripted joins and resizes
  std::optional<int> resize_;
};

}  // namespace elsim::faults
