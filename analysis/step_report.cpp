#include "analysis/step_report.hpp"

#include "sim/job/overload.hpp"
#include "sim/layout/nvlink_groups.hpp"
#include "sim/scenario/limits.hpp"
#include "sim/step/estimate.hpp"

namespace elsim {

StepReport report_step(Catalog& catalog, const MemoryReport& memory) {
  const Workload& workload = catalog.spec().workload;
  StepReport report{profile_step(catalog.simulator(memory.placement, memory.protection)), {}};
  for (const Pipeline& pipeline : memory.layout().pipelines)
    report.estimate = std::max(report.estimate, aceso_estimate(workload, alone(memory.layout(), pipeline)));
  const double seconds = checked_step(report.profile.time).value;
  report.tokens_per_second = static_cast<double>(workload.training.tokens_per_step()) / seconds;
  report.mfu = workload.model->utilization_per_sequence() * workload.training.global_batch /
               memory.layout().gpus() / seconds;
  if (const std::optional<std::string> split = split_group_warning(memory.placement))
    report.warnings.push_back(*split);
  if (const std::optional<Overload> overload = find_overload(catalog, memory.placement, memory.protection))
    report.warnings.push_back("policy " + memory.policy.value_or("") + ": " + to_text(*overload));
  return report;
}

}  // namespace elsim
