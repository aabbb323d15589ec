#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/output/json.hpp"
#include "sim/planner/search.hpp"
#include "sim/scenario/scenario.hpp"

namespace elsim::plan {

struct RatedLayout {
  Layout layout;
  Seconds step;
  Bytes peak;  // on any GPU
  double mfu = 0;
  std::optional<std::string> shortage;
};

/// The fastest layouts that fit.
struct PlanReport {
  std::optional<std::string> policy;
  int nodes = 1;
  std::vector<RatedLayout> layouts;   // best first
  std::optional<RatedLayout> stated;  // the scenario's own, if the nodes are enough for it
  std::optional<std::string> reason;  // why there are none
};

/// `policy` may be null. The stated layout competes too, unless something is pinned. Unless a number is
/// `wanted`, it lists ten layouts, or fewer where steps take long to simulate.
PlanReport report_plan(const scenario::Scenario& scenario, const policy::Policy* policy, int nodes,
                       const planner::Pins& pins, std::optional<int> wanted);

/// With the nodes that it was timed on, if the scenario pins them.
output::Json placed_layout_json(const Workload& workload, const Layout& layout);
std::string plan_json(const scenario::Scenario& scenario, const PlanReport& report);
std::string plan_tables(const scenario::Scenario& scenario, const PlanReport& report);

}  // namespace elsim::plan
