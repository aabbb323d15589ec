#pragma once

#include <vector>

#include "sim/step/step_simulator.hpp"

namespace elsim::recovery {

/// Whether the layout is one pipeline of one worker per stage, repeated, and ZeRO shards over those repeats
/// alone.
bool is_regular(const Layout& layout);
/// Whether the placement is regular, has no vacancy and no NVLink racks, gives all replicas the same batch,
/// and is so large that planning its recoveries takes time.
bool has_many_equal_replicas(const Placement& placement);

/// Knows which nodes of a placement cost the same to replace in their places, so that one plan serves for all
/// of them.
class EquivalentNodes {
 public:
  /// `plans` has the copies of the policy, and then of each checkpoint tier. The simulator must outlive this
  /// object.
  EquivalentNodes(StepSimulator& steps, const std::vector<const ReplicationPlan*>& plans, Fidelity fidelity);

  /// Returns a node for each of the damaged ones, in pipelines as low as possible, whose loss costs the same.
  std::vector<int> lowest(const std::vector<int>& damaged) const;

 private:
  int pipeline_of(int node) const { return placement_->worker_on({node, 0})->pipeline; }
  /// Returns the node that has the same place in that pipeline.
  int counterpart(int node, int pipeline) const;
  int pipelines_per_rack() const;

  const Placement* placement_;
  Folding
      folding_;  // Any one pipeline is equivalent to the first of its class. It is empty if that is not so.
  /// If it is not 0, the pipelines form blocks of this many that share racks with no others. Any blocks can
  /// be exchanged, and so can any pipelines of a block.
  int block_ = 0;
};

}  // namespace elsim::recovery
