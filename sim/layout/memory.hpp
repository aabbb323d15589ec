#pragma once

// The GPU and host memory that a layout needs.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "sim/layout/placement.hpp"
#include "sim/layout/replication_plan.hpp"

namespace elsim::inline layout {

/// The peak memory use of one GPU, and the host memory use of its node.
struct Memory {
  Bytes weights;
  Bytes gradients;
  Bytes optimizer;  // Includes the master weights.
  Bytes activations;
  Bytes redundancy;
  Bytes reserved;
  Bytes host;

  Bytes total() const { return weights + gradients + optimizer + activations + redundancy + reserved; }
};

/// Returns the memory use of one GPU of the stage without redundancy, for micro-batches with the given shape
/// and costs. `Memory::host` then counts only what this GPU offloads.
Memory unprotected_memory(const Workload& workload, const Layout& layout, int stage, const PassShape& shape,
                          const std::vector<BlockCost>& costs);

/// Returns the memory use of every GPU, by rank. Ranks number the GPUs node by node. `stages_checkpoints`
/// says whether checkpoints are staged in host memory on their way to storage.
std::vector<Memory> memory_by_rank(const Placement& placement, const ReplicationPlan& replication,
                                   bool stages_checkpoints);
/// Returns, for each stage, the memory use of its fullest GPU and of its fullest host.
std::vector<Memory> memory_by_stage(const Placement& placement, const ReplicationPlan& replication,
                                    bool stages_checkpoints);

inline int rank_of(const Cluster& cluster, Place gpu) { return gpu.node * cluster.gpus_per_node + gpu.gpu; }

inline Bytes peak_of(const std::vector<Memory>& stages) {
  return std::ranges::max(stages, {}, &Memory::total).total();
}

/// Returns a message that says what does not fit in memory and by how much, or nothing if everything fits.
std::optional<std::string> memory_shortage(const Cluster& cluster, const std::vector<Memory>& stages);

}  // namespace elsim::inline layout
