#pragma once

#include "sim/step/executor.hpp"
#include "sim/step/link_map.hpp"
#include "sim/step/step_graph.hpp"

namespace elsim::inline step {

/// What all steps of a placement have in common: the classes of pipelines and the links that they use.
struct StepTopology {
  /// `step` receives the graph of a plain step, whose routes are not yet reduced to their bottleneck links.
  static StepTopology build(const Placement& placement, const ReplicationPlan& replication, Fidelity fidelity,
                            StepGraph& step);

  const Placement* placement;
  const ReplicationPlan* replication;
  Fidelity fidelity;
  Folding folding;
  LinkMap links;
};

/// The network shared by all steps with the same background transfers, slow nodes and refetches. It holds the
/// folding of pipelines and the routes, reduced to the links that can limit them. The cost of simulating a
/// step on it grows with the number of pipeline classes, not with the number of pipelines.
class StepNetwork {
 public:
  /// The transfer of each channel, or null if the channel is idle.
  using Running = std::array<const Background*, channels.size()>;
  /// Returns the topology's links with the checkpoints among those transfers laid over them.
  static LinkMap::Overlay with_checkpoints(const StepTopology& topology, const Running& transfers);

  /// `checkpoints` is the result of `with_checkpoints`. The network's folding is `coarsest` or a finer one.
  /// The topology must outlive this object.
  StepNetwork(const StepTopology& topology, const SlowNodes& slow, const Running& transfers,
              const LinkMap::Overlay& checkpoints, const StepStart& start, Folding coarsest);

  const Wiring& wiring() const { return wiring_; }
  const Folding& folding() const { return folding_; }
  /// Builds a step's graph on this network. `start.refetch` must be the same as in the constructor.
  StepGraph build(const StepStart& start) const;
  /// Returns the environment in which `step` runs with the given backlog.
  StepEnvironment environment(const StepGraph& step, const Backlog& backlog) const {
    return {.transfers = &transfers_, .backlog = backlog, .update = step.update, .fidelity = fidelity_};
  }

 private:
  const Placement& placement() const { return slowed_ ? *slowed_ : *placement_; }

  const Placement* placement_;
  std::optional<Placement> slowed_;
  const ReplicationPlan* replication_;
  Fidelity fidelity_;
  Folding folding_;
  Wiring wiring_;
  Transfers transfers_;
};

}  // namespace elsim::inline step
