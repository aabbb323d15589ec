#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/output/json.hpp"
#include "sim/planner/search.hpp"
#include "sim/scenario/scenario.hpp"

namespace elsim::plan {

/// A layout with its simulated step time and its memory use.
struct RatedLayout {
  Layout layout;
  Seconds step;
  Bytes peak;  // memory use of the fullest GPU
  double mfu = 0;
  std::optional<std::string> shortage;
};

/// The result of `elsim plan`: the fastest layouts that fit in memory.
struct PlanReport {
  std::optional<std::string> policy;
  int nodes = 1;
  std::vector<RatedLayout> layouts;   // best first
  std::optional<RatedLayout> stated;  // the scenario's own layout, if there are enough nodes for it
  std::optional<std::string> reason;  // why `layouts` is empty
};

/// Searches for the fastest layouts on at most `nodes` nodes. The stated layout competes too, unless `pins`
/// fixes something. Without `wanted`, it lists ten layouts, or fewer if steps are slow to simulate. `policy`
/// may be null.
PlanReport report_plan(const scenario::Scenario& scenario, const policy::PolicySpec* policy, int nodes,
                       const planner::Pins& pins, std::optional<int> wanted);

/// Returns the layout as JSON. If the scenario pins nodes, it adds the `placement` that the layout was timed
/// on.
output::Json placed_layout_json(const Workload& workload, const Layout& layout);
std::string plan_json(const scenario::Scenario& scenario, const PlanReport& report);
std::string plan_tables(const scenario::Scenario& scenario, const PlanReport& report);

}  // namespace elsim::plan
