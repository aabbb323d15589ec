#pragma once

// The GPU and host memory that a layout needs.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "sim/layout/placement.hpp"
#include "sim/layout/replication_plan.hpp"
#include "sim/layout/shares.hpp"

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

/// Returns the memory use of a GPU that holds `held` and the given activations, without redundancy. ZeRO 3
/// gathers the weights of `gathered_layer` parameters at a time, and offloading fetches the moments of
/// `fetched_layer` parameters at a time. `Memory::host` counts only what this GPU offloads.
Memory gpu_memory(const Workload& workload, const Shares& held, double gathered_layer, double fetched_layer,
                  const Footprint& activations);

/// Returns the bytes that one version of the copies and snapshots takes on each node.
std::vector<Bytes> hosted_copies(const Placement& placement, const ReplicationPlan& replication);

/// What checkpoints take of the hosts' memory.
struct CheckpointMemory {
  bool via_host = false;     // Whether checkpoints are staged there on their way to storage.
  std::vector<Bytes> tiers;  // What the tiers take on each node; empty if there are none.
};

/// Returns the memory use of every GPU, by rank. Ranks number the GPUs node by node.
std::vector<Memory> memory_by_rank(const Placement& placement, const ReplicationPlan& replication,
                                   const CheckpointMemory& checkpoints = {});
/// Returns, for each stage, the memory use of its fullest GPU and of its fullest host.
std::vector<Memory> memory_by_stage(const Placement& placement, const ReplicationPlan& replication,
                                    const CheckpointMemory& checkpoints = {});

inline int rank_of(const Cluster& cluster, Place gpu) { return gpu.node * cluster.gpus_per_node + gpu.gpu; }

inline Bytes peak_of(const std::vector<Memory>& stages) {
  return std::ranges::max(stages, {}, &Memory::total).total();
}

/// Returns a message that says what does not fit in memory and by how much, or nothing if everything fits.
std::optional<std::string> memory_shortage(const Cluster& cluster, const std::vector<Memory>& stages);

}  // namespace elsim::inline layout
