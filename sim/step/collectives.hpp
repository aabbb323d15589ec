#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "sim/cluster/fabric.hpp"
#include "sim/step/task_graph.hpp"

namespace elsim::inline step {

enum class Collective : std::uint8_t { all_reduce, reduce_scatter, all_gather, all_to_all };

/// How often a collective pays the latency. A ring passes over its data twice for an all-reduce.
constexpr int rounds_of(Collective collective, int ranks) {
  if (collective == Collective::all_to_all) return ranks > 1 ? 1 : 0;
  return (collective == Collective::all_reduce ? 2 : 1) * (ranks - 1);
}

/// What each rank sends.
constexpr Bytes bytes_of(Collective collective, int ranks, Bytes tensor) {
  return tensor * (collective == Collective::all_reduce ? 2 : 1) * (ranks - 1) / ranks;
}

/// The time on identical links that carry nothing else.
Seconds idle_time(Collective collective, int ranks, Bytes tensor, Bandwidth rate, Seconds latency);

using Groups = std::vector<std::vector<Place>>;

/// Whether any group reaches beyond the intra-node links.
bool spans_islands(const Fabric& fabric, const Groups& groups);

/// Groups of GPUs that run the same collectives in lock step. A collective is one flow over every hop of
/// their rings, after the latency of all its rounds: on an idle ring that equals going round by round.
class Communicator {
 public:
  /// The groups of one pipeline, or of all where `pipeline` is negative.
  struct Party {
    int pipeline = -1;
    Groups groups;
  };
  /// `parties` is called only if the graph does not know the name. Groups of `ep` exchange all to all.
  Communicator(TaskGraph& graph, const Fabric& fabric, const RouteName& name, int ranks, Traffic traffic,
               const std::function<std::vector<Party>()>& parties);

  /// tp, cp and ep that stay on the intra-node links need no flow: they are folded into the pass.
  bool is_flow() const { return wire_.route >= 0; }
  /// Adds `count` collectives in a row, with `tensor` between them, as one task.
  TaskId add(Collective collective, Bytes tensor, std::initializer_list<TaskId> after,
             double count = 1) const;
  /// What one takes when it has the links alone.
  Seconds time(Collective collective, Bytes tensor) const;

 private:
  TaskGraph* graph_;
  Traffic traffic_;
  int ranks_;
  Wiring::Wire wire_;
  Bandwidth rate_;  // of each stream
};

}  // namespace elsim::inline step
