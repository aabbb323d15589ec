#pragma once

// A policy as the scenario describes it: its redundancy, its checkpoints and how it reacts to events.

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>

#include "sim/layout/memory.hpp"
#include "sim/layout/placement.hpp"
#include "sim/layout/replication_plan.hpp"
#include "sim/policy/recovery_spec.hpp"
#include "sim/transfer/transfer_plan.hpp"

namespace elsim::policy {

/// The properties that a kind of redundancy has in every placement.
struct RedundancyTraits {
  bool uses_peers = true;  // a recovery may read from live GPUs
  bool keeps_copies = true;
  bool follows_racks = false;        // its holders depend on which racks the nodes stand in
  bool wants_best_interval = false;  // its own send interval is to be replaced by a simulated one
  int listed_stages = 0;  // the number of stages for which it was given an interval each, if it was
};

/// Decides which nodes keep a copy of which worker's state.
class Redundancy {
 public:
  virtual ~Redundancy() = default;
  virtual RedundancyTraits traits() const { return {}; }
  /// Places the copies. It must be a pure function of the placement, which has no vacant node.
  virtual ReplicationPlan replicate(const Placement& placement) const = 0;
  /// Places the copies in another way, which a policy chooses by its number in a `Recover`. A job starts with
  /// variant 0, and layouts are weighed under that.
  virtual ReplicationPlan variant(const Placement& placement, int /*number*/) const {
    return replicate(placement);
  }
};

enum class CheckpointMode : std::uint8_t {
  blocking,  // training stops for the whole write
  async,     // training stops for a snapshot to host memory, which is then written in the background
  lazy       // the snapshot overlaps the next step's passes, and only the optimizer update waits for it
};

/// One tier that checkpoints are written to.
struct TierOptions {
  state::Tier tier = state::Tier::storage;
  bool periodic = true;
  CheckpointMode mode = CheckpointMode::blocking;
  std::int64_t keep = std::numeric_limits<std::int64_t>::max();  // the number of versions that it retains
  int copies = 0;  // in host memory or on disks, the number of other nodes that also keep each node's part
};

/// How checkpoints are written and read. The fields of the base class are those of shared storage.
struct CheckpointOptions : TierOptions {
  std::vector<TierOptions> node_tiers;  // host memory and disks, nearest first
  transfer::Load load = transfer::Load::once;
  std::optional<Seconds> write_time;  // replaces the simulated time of a write
  std::optional<Seconds> read_time;   // replaces the simulated time of a load
  bool on_notice = false;             // an extra checkpoint is written when a node gets a preemption notice

  /// Whether checkpoints need a staging buffer in host memory.
  bool through_host() const {
    return (periodic || on_notice) && mode != CheckpointMode::blocking && !write_time;
  }
};

struct CheckpointCost {
  Seconds write;  // from the start of a checkpoint to its commit
  Seconds delay;  // the training time that it costs in all
  Seconds stall;  // the part of both during which training stands still
};

/// A checkpoint starts once the training that the last one does not cover has reached both amounts.
struct Interval {
  std::int64_t steps = 1;
  Seconds time;
};

/// Decides when and how checkpoints are written.
class Checkpointing {
 public:
  virtual ~Checkpointing() = default;
  virtual const CheckpointOptions& options() const = 0;
  /// `mtbf` is that of the whole job, if failures are random. Calling `cost` runs a simulation.
  virtual Interval interval(state::Tier tier, std::optional<Seconds> mtbf,
                            const std::function<CheckpointCost()>& cost) const = 0;
};

class Policy;
/// Makes the instance of a policy for one run.
using PolicyFactory = std::function<std::unique_ptr<Policy>()>;

struct PolicySpec {
  std::string name;
  std::shared_ptr<const Redundancy> redundancy;
  std::shared_ptr<const Checkpointing> checkpointing;
  PolicyFactory make;
  RecoverySpec recovery;
  bool changes_batch = false;  // its response may train at less than the global batch
  bool keeps_layout = false;   // its response waits for lost nodes, and never reshapes the job for a failure

  /// Returns the redundancy's copies, without those whose source or holder is a vacant node. `racks` gives
  /// the rack that each node really stands in, if that is not the placement's.
  ReplicationPlan replicate(const Placement& placement, std::vector<int> racks = {}, int variant = 0) const;
  /// Whether a recovery tries the job's own nodes before shared storage.
  bool recovers_from_nodes() const {
    return redundancy->traits().uses_peers || !checkpointing->options().node_tiers.empty();
  }
  /// Returns where a tier in host memory or on disks keeps each worker's state.
  ReplicationPlan place_tier(const Placement& placement, const TierOptions& tier) const;
  CheckpointMemory checkpoint_memory(const Placement& placement) const;
  /// Says by how much the versions on the disks exceed their size, if they do.
  std::optional<std::string> disk_shortage(const Placement& placement) const;
};

inline JobSize job_size(const Workload& workload, const Layout& layout) {
  const int nodes = nodes_of(workload, layout);
  return {nodes, std::min(layout.gpus(), nodes * workload.cluster.gpus_per_node)};
}

}  // namespace elsim::policy
