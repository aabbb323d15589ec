#pragma once

#include "analysis/inspect/memory_report.hpp"
#include "analysis/output/plot.hpp"
#include "sim/step/executor.hpp"
#include "sim/step/profile.hpp"

namespace elsim::inspect {

/// The timing of one training step, for the layout and the policy of a MemoryReport.
struct StepReport {
  StepProfile profile;
  Seconds estimate;
  double tokens_per_second = 0;
  double mfu = 0;
  std::vector<std::string> warnings;
  std::optional<int>
      free_interval;  // gradient sends this many micro-batches apart cost no more than one in a step
};

/// One GPU's part of a redundant copy. Ranks count the GPUs node by node.
struct HeldCopy {
  int from_rank = 0;
  int to_rank = 0;
  Bytes bytes;
};
std::vector<HeldCopy> held_copies(const Placement& placement, const ReplicationPlan& replication);

/// One step as it was executed, beside the snapshot that the policy may take at its start.
struct ExecutedStep {
  const TaskGraph* graph = nullptr;  // valid until the simulator's next step
  Execution run;
  std::optional<std::pair<Seconds, Seconds>> snapshot;  // when it was taken, and when it had been sent
};
ExecutedStep execute_step(StepSimulator& simulator);

/// Draws the schedule of the first pipeline with its sends, and the map of the GPUs with their holders.
std::vector<output::Plot> step_plots(const scenario::Scenario& scenario, const MemoryReport& memory,
                                     StepSimulator& simulator);

StepReport report_step(planner::StepCache& step_cache, const MemoryReport& memory);

std::string step_json(const scenario::Scenario& scenario, const MemoryReport& memory, const StepReport& step);
std::string step_tables(const scenario::Scenario& scenario, const MemoryReport& memory,
                        const StepReport& step);
/// Returns one step in Chrome's trace format.
std::string timeline_json(StepSimulator& simulator);

}  // namespace elsim::inspect
