#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "sim/layout/placement.hpp"
#include "sim/layout/replication_plan.hpp"

namespace elsim::inline layout {

/// What one GPU holds at its peak, and what its node's host memory holds.
struct Memory {
  Bytes weights;
  Bytes gradients;
  Bytes optimizer;  // master weights included
  Bytes activations;
  Bytes redundancy;
  Bytes reserved;
  Bytes host;

  Bytes total() const { return weights + gradients + optimizer + activations + redundancy + reserved; }
};

/// A GPU of the stage with no protection, whose micro-batches have that shape and those costs. `host` is
/// what it offloads.
Memory unprotected_memory(const Workload& workload, const Layout& layout, int stage, const PassShape& shape,
                          const std::vector<BlockCost>& costs);

/// Every GPU, by rank: ranks count the GPUs node by node. `stages_checkpoints`: they pass through the hosts.
std::vector<Memory> memory_by_rank(const Placement& placement, const ReplicationPlan& replication,
                                   bool stages_checkpoints);
/// For each stage, its fullest GPU and its fullest host.
std::vector<Memory> memory_by_stage(const Placement& placement, const ReplicationPlan& replication,
                                    bool stages_checkpoints);

inline int rank_of(const Cluster& cluster, Place gpu) { return gpu.node * cluster.gpus_per_node + gpu.gpu; }

inline Bytes peak_of(const std::vector<Memory>& stages) {
  return std::ranges::max(stages, {}, &Memory::total).total();
}

/// What does not fit and by how much, if anything.
std::optional<std::string> memory_shortage(const Cluster& cluster, const std::vector<Memory>& stages);

}  // namespace elsim::inline layout
