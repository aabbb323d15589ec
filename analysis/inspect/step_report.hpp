#pragma once

#include "analysis/inspect/memory_report.hpp"
#include "sim/step/profile.hpp"

namespace elsim::inspect {

/// The timing of one training step, for the layout and the policy of a MemoryReport.
struct StepReport {
  StepProfile profile;
  Seconds estimate;
  double tokens_per_second = 0;
  double mfu = 0;
  std::vector<std::string> warnings;
};

StepReport report_step(planner::StepCache& step_cache, const MemoryReport& memory);

std::string step_json(const scenario::Scenario& scenario, const MemoryReport& memory, const StepReport& step);
std::string step_tables(const scenario::Scenario& scenario, const MemoryReport& memory,
                        const StepReport& step);
/// Returns one step in Chrome's trace format.
std::string timeline_json(StepSimulator& simulator);

}  // namespace elsim::inspect
