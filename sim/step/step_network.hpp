#pragma once

#include "sim/step/executor.hpp"
#include "sim/step/link_map.hpp"
#include "sim/step/step_graph.hpp"

namespace elsim::inline step {

/// `jump` reuses the results of repeated steps and folds identical pipelines. `exact` simulates every step
/// and every pipeline.
enum class Fidelity : std::uint8_t { jump, exact };

/// What all steps of a placement have in common: the classes of pipelines and the links that they use.
struct StepTopology {
  /// `step` receives the graph of a plain step, whose routes are not yet reduced to their bottleneck links.
  static StepTopology build(const Placement& placement, const ReplicationPlan& replication, Fidelity fidelity,
                            StepGraph& step);

  const Placement* placement;
  const ReplicationPlan* replication;
  Folding folding;
  LinkMap links;
};

/// The network shared by all steps with the same background transfers, slow nodes and refetches. It holds the
/// folding of pipelines and the routes, reduced to the links that can limit them. The cost of simulating a
/// step on it grows with the number of pipeline classes, not with the number of pipelines.
class StepNetwork {
 public:
  /// The network's folding is `coarsest` or a finer one. The topology must outlive this object.
  StepNetwork(const StepTopology& topology, const SlowNodes& slow, Transfers transfers,
              const StepStart& start, Folding coarsest);

  const Wiring& wiring() const { return wiring_; }
  const Folding& folding() const { return folding_; }
  /// Builds a step's graph on this network. `start.refetch` must be the same as in the constructor.
  StepGraph build(const StepStart& start) const;
  /// Returns the environment in which `step` runs with the given backlog.
  StepEnvironment environment(const StepGraph& step, const Backlog& backlog) const {
    return {&transfers_, backlog, step.update};
  }

 private:
  const Placement& placement() const { return slowed_ ? *slowed_ : *placement_; }

  const Placement* placement_;
  std::optional<Placement> slowed_;
  const ReplicationPlan* replication_;
  Folding folding_;
  Wiring wiring_;
  Transfers transfers_;
};

}  // namespace elsim::inline step
