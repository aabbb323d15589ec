#pragma once

#include "sim/step/executor.hpp"
#include "sim/step/step_topology.hpp"

namespace elsim::inline step {

/// The network shared by all steps with the same background transfers, slow nodes and refetches. It holds the
/// folding of pipelines and the routes, reduced to the links that can limit them. The cost of simulating a
/// step on it grows with the number of pipeline classes, not with the number of pipelines.
class StepNetwork {
 public:
  /// The network's folding is `coarsest` or a finer one. The topology must outlive this object.
  StepNetwork(StepTopology& topology, const SlowNodes& slow, const RunningTransfers& transfers,
              const StepStart& start, Folding coarsest);

  const Wiring& wiring() const { return wiring_; }
  const Folding& folding() const { return folding_; }
  /// Builds a step's graph on this network. `start.refetch` must be the same as in the constructor.
  StepGraph build(const StepStart& start, bool shares_passes) const;
  /// Returns the environment in which `step` runs with the given backlog.
  StepEnvironment environment(const StepGraph& step, const Backlog& backlog) const {
    return {.transfers = &transfers_,
            .backlog = backlog,
            .update = step.update,
            .fidelity = topology_->fidelity()};
  }

 private:
  const Placement& placement() const { return slowed_ ? *slowed_ : topology_->placement(); }

  const StepTopology* topology_;
  std::optional<Placement> slowed_;
  Folding folding_;
  Wiring wiring_;
  Transfers transfers_;
};

}  // namespace elsim::inline step
