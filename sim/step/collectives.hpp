#pragma once

// The cost of collective operations, and the tasks that represent them in a step's graph.

#include <cstdint>
#include <functional>
#include <vector>

#include "sim/cluster/fabric.hpp"
#include "sim/step/routing.hpp"
#include "sim/step/task_graph.hpp"

namespace elsim::inline step {

enum class Collective : std::uint8_t { all_reduce, reduce_scatter, all_gather, all_to_all };

/// Returns how many times a collective pays the link latency. An all-reduce goes around the ring twice.
constexpr int rounds_of(Collective collective, int ranks) {
  if (collective == Collective::all_to_all) return ranks > 1 ? 1 : 0;
  return (collective == Collective::all_reduce ? 2 : 1) * (ranks - 1);
}

/// Returns the bytes that each rank sends in a collective on `tensor`.
constexpr Bytes bytes_of(Collective collective, int ranks, Bytes tensor) {
  return tensor * (collective == Collective::all_reduce ? 2 : 1) * (ranks - 1) / ranks;
}

/// Returns the time of a collective on identical links that carry no other traffic.
Seconds idle_time(Collective collective, int ranks, Bytes tensor, Bandwidth rate, Seconds latency);

using Groups = std::vector<std::vector<Place>>;

/// Groups of GPUs that run the same collectives in lockstep. A collective is modelled as the latency of all
/// its rounds, followed by one flow over every hop of the rings. On an idle ring, that takes as long as
/// simulating each round.
class Communicator {
 public:
  /// The groups of one pipeline, or of all pipelines if `pipeline` is negative.
  struct PipelineGroups {
    int pipeline = -1;
    Groups groups;
  };
  /// `members` is called only if the graph has no route called `name` yet. Groups with ep traffic use
  /// all-to-all routes, and all others use rings.
  Communicator(TaskGraph& graph, const Fabric& fabric, const RouteName& name, int ranks, Traffic traffic,
               const std::function<std::vector<PipelineGroups>()>& members, const Routing& routing = {});

  /// Whether the collectives are simulated as flows. tp, cp and ep traffic that stays on the intra-node links
  /// is not: its time is added to the pass instead.
  bool is_flow() const { return wire_.route >= 0; }
  /// Adds `count` consecutive collectives as one task. `tensor` is their total size.
  TaskId add(Collective collective, Bytes tensor, std::initializer_list<TaskId> after,
             double count = 1) const;
  /// Returns the time of one collective on otherwise idle links. It is valid only for dp traffic.
  Seconds time(Collective collective, Bytes tensor) const;

 private:
  TaskGraph* graph_;
  Traffic traffic_;
  int ranks_;
  Wiring::Wire wire_;
  Bandwidth rate_;  // Rate of each stream on idle links. It is set only for dp traffic.
};

}  // namespace elsim::inline step
