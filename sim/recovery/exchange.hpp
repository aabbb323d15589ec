#pragma once

#include <optional>
#include <vector>

#include "sim/recovery/recovery_plan.hpp"

namespace elsim::recovery {

/// A renumbering that exchanges each replica r with replica r XOR m, for a bit mask m, and under which the
/// job looks the same. The mask 2, for example, exchanges replicas 0 and 2, and 1 and 3. Where the replicas
/// hold different ZeRO shards, it exchanges the names of those shards too. The loss of a node is then the
/// loss of another node, so one plan serves both. The renumbering is its own inverse.
class Exchange {
 public:
  /// Returns the exchange that takes the request's one damaged node to the lowest replica that it can, if the
  /// request moves a large job to a layout that looks the same under that exchange too.
  static std::optional<Exchange> of(const RecoveryRequest& request);
  /// Returns the mask of all bits whose exchange leaves the configuration looking the same.
  static int bits_of(const Configuration& configuration);

  RecoveryRequest applied_to(RecoveryRequest request) const;
  /// Turns the plan for the renumbered request into one for the original.
  void undo_in(RecoveryPlan& plan) const;

 private:
  Exchange(const Placement& placement, int bits);

  int worker(int index) const;
  int node(int number) const { return number < std::ssize(nodes_) ? nodes_[number] : number; }
  void renumber(std::vector<int>& nodes) const;
  bool keeps_gpus_in_place() const;
  bool keeps(const ReplicationPlan& replication) const;

  const Placement* placement_;
  int bits_;
  std::vector<int> nodes_;
};

}  // namespace elsim::recovery
