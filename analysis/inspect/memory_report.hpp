#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "sim/layout/memory.hpp"
#include "sim/planner/step_cache.hpp"
#include "sim/scenario/scenario.hpp"

namespace elsim::inspect {

/// What the GPUs and hosts hold in the starting layout, under one policy or none.
struct MemoryReport {
  std::optional<std::string> policy;
  Placement placement;
  ReplicationPlan replication;
  std::vector<Memory> stages;
  std::vector<Memory> ranks;
  std::optional<std::string> shortage;
  std::vector<std::string> remedies;  // changes to the scenario, any one of which makes it fit

  const Layout& layout() const { return placement.layout(); }
};

/// `policy` may be null. A stated layout is reported even if it does not fit; with none stated and none that
/// fits, the nearest is. The report refers to the catalog's workload.
MemoryReport report_memory(planner::StepCache& step_cache, const policy::Policy* policy);

/// What one GPU does.
struct Rank {
  int rank = 0;
  Place place;  // its node has the cluster's number
  int stage = 0;
  int dp = 0;
  int cp = 0;
  int tp = 0;
};
std::vector<Rank> ranks_of(const Placement& placement);

/// The state on one of `dp` GPUs under ZeRO 0 to 3.
std::array<Memory, 4> zero_table(double params, int dp, Bytes optimizer_per_param);

std::string memory_json(const scenario::Scenario& scenario, const MemoryReport& report,
                        std::optional<int> rank);
std::string memory_tables(const scenario::Scenario& scenario, const MemoryReport& report,
                          std::optional<int> rank);
std::string zero_json(double params, int dp, const std::array<Memory, 4>& table);
std::string zero_tables(double params, int dp, const std::array<Memory, 4>& table);

}  // namespace elsim::inspect
