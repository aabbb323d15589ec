#include "analysis/inspect/step_report.hpp"

#include "sim/layout/nvlink_groups.hpp"
#include "sim/planner/overload.hpp"
#include "sim/scenario/limits.hpp"
#include "sim/step/estimate.hpp"

namespace elsim::inspect {

StepReport report_step(planner::StepCache& step_cache, const MemoryReport& memory) {
  const Workload& workload = step_cache.spec().workload;
  StepReport report{profile_step(step_cache.simulator(memory.placement, memory.replication)), {}};
  for (const Pipeline& pipeline : memory.layout().pipelines)
    report.estimate =
        std::max(report.estimate, aceso_estimate(workload, memory.layout().with_only(pipeline)));
  const double seconds = scenario::checked_step(report.profile.time).value;
  report.tokens_per_second = static_cast<double>(workload.training.tokens_per_step()) / seconds;
  report.mfu = workload.model->utilization_per_sequence() * workload.training.global_batch /
               memory.layout().gpus() / seconds;
  if (const std::optional<std::string> split = split_group_warning(memory.placement))
    report.warnings.push_back(*split);
  if (const std::optional<planner::Overload> overload =
          planner::find_overload(step_cache, memory.placement, memory.replication))
    report.warnings.push_back("policy " + memory.policy.value_or("") + ": " + to_text(*overload));
  return report;
}

}  // namespace elsim::inspect
