#pragma once

#include "sim/step/executor.hpp"
#include "sim/step/link_map.hpp"
#include "sim/step/step_graph.hpp"

namespace elsim::inline step {

/// Whether a step that was simulated once is simulated again, and whether like pipelines are folded.
enum class Fidelity : std::uint8_t { jump, exact };

/// What all steps of a placement have in common.
struct StepTopology {
  /// `step` receives the graph of a plain step, whose routes are not yet cut down.
  static StepTopology build(const Placement& placement, const ReplicationPlan& replication, Fidelity fidelity,
                            StepGraph& step);

  const Placement* placement;
  const ReplicationPlan* replication;
  Folding folding;
  LinkMap links;
};

/// The network of all steps that run beside the same background transfers: which pipelines are folded, and
/// the routes, cut down to the links that can limit them. A step in it costs only as much as the classes of
/// pipelines are many.
class StepNetwork {
 public:
  using Transfers = std::array<const Background*, channels.size()>;

  /// The blueprint must outlive the setting.
  StepNetwork(const StepTopology& topology, const SlowNodes& slow, const Transfers& transfers,
              const StepStart& start);

  const Wiring& wiring() const { return wiring_; }
  const Folding& folding() const { return folding_; }
  /// `start` must refetch what the first one did.
  StepGraph build(const StepStart& start) const;
  StepEnvironment around(const StepGraph& step, const Backlog& backlog) const;

 private:
  const Placement& placement() const { return slowed_ ? *slowed_ : *placement_; }

  const Placement* placement_;
  std::optional<Placement> slowed_;
  const ReplicationPlan* replication_;
  Folding folding_;
  Wiring wiring_;
  std::array<Background, channels.size()> transfers_;
};

}  // namespace elsim::inline step
