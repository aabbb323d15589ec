#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "sim/layout/memory.hpp"
#include "sim/planner/step_cache.hpp"
#include "sim/scenario/scenario.hpp"

namespace elsim::inspect {

/// The memory use of the GPUs and hosts in the starting layout, under one policy or without protection.
struct MemoryReport {
  std::optional<std::string> policy;
  Placement placement;
  ReplicationPlan replication;
  std::vector<Memory> stages;
  std::vector<Memory> ranks;
  std::optional<std::string> shortage;
  std::vector<std::string> remedies;  // changes to the scenario, any one of which makes the layout fit

  const Layout& layout() const { return placement.layout(); }
};

/// Reports on the starting layout, even if it does not fit. If the scenario states no layout and none fits,
/// it reports on the one that comes closest. `policy` may be null. The report refers to the step cache's
/// workload.
MemoryReport report_memory(planner::StepCache& step_cache, const policy::PolicySpec* policy);

/// The position of one GPU in the cluster and in the layout.
struct Rank {
  int rank = 0;
  Place place;  // uses the cluster's node numbers, not the job's
  int stage = 0;
  int dp = 0;
  int cp = 0;
  int tp = 0;
  int ep = 0;
  int shard = 0;  // which of ZeRO's shards of the dense parameters it holds
};
std::vector<Rank> ranks_of(const Placement& placement);
/// Returns the model as a tree of modules, with the activations of one of that GPU's micro-batches.
Module modules_of(const Placement& placement, const Rank& rank);

/// Returns the training state on one of `dp` GPUs under each ZeRO stage from 0 to 3.
std::array<Memory, 4> zero_table(double params, int dp, Bytes weight, Bytes optimizer_per_param);

std::string memory_json(const scenario::Scenario& scenario, const MemoryReport& report,
                        std::optional<int> rank);
std::string memory_tables(const scenario::Scenario& scenario, const MemoryReport& report,
                          std::optional<int> rank);
std::string zero_json(double params, int dp, const std::array<Memory, 4>& table);
std::string zero_tables(double params, int dp, const std::array<Memory, 4>& table);

}  // namespace elsim::inspect
