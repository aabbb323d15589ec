#include "support/study.hpp"

#include "sim/job/job.hpp"

namespace elsim::test {

study::PolicyRuns PolicyResult::series() const {
  study::PolicyRuns series{name, &record.start.value()};
  for (const auto& [run, figures] : record.runs) series.runs.push_back(&figures);
  return series;
}

std::string Study::text() const {
  study::Records records;
  for (const PolicyResult& policy : policies) records[policy.name] = policy.record;
  std::string text;
  study::write_records(records, [&](const std::string& line) { text += line; });
  return text;
}

Study run_study(const scenario::Scenario& scenario, Fidelity fidelity) {
  planner::StepCache step_cache(scenario.job, fidelity);
  Study study;
  for (const policy::PolicySpec& policy : scenario.policies) {
    recovery::PlanCache plans(step_cache, policy);
    PolicyResult& result = study.policies.emplace_back(PolicyResult{policy.name, plans.layouts().obstacle()});
    result.record.start = study::policy_start_of(plans);
    for (int run = 0; run < scenario.runs && !result.infeasible; ++run) {
      const job::Outcome& outcome = result.runs.emplace_back(job::run_job(plans, run));
      result.record.runs[run] = study::record_of(plans, outcome);
      if (run == 0) result.record.run_log = study::run_log_of(plans, outcome);
    }
  }
  return study;
}

}  // namespace elsim::test
