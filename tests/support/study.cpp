#include "support/study.hpp"

#include "sim/job/job.hpp"

namespace elsim::test {

Series PolicyResult::series() const {
  Series series{name, &record.opening.value()};
  for (const auto& [run, figures] : record.runs) series.runs.push_back(&figures);
  return series;
}

std::string Study::text() const {
  Records records;
  for (const PolicyResult& policy : policies) records[policy.name] = policy.record;
  return record_lines(records);
}

Study run_study(const Scenario& scenario, Fidelity fidelity) {
  Catalog catalog(scenario.job, fidelity);
  Study study;
  for (const Policy& policy : scenario.policies) {
    Strategy strategy(catalog, policy);
    PolicyResult& result = study.policies.emplace_back(PolicyResult{policy.name, strategy.obstacle()});
    result.record.opening = opening_of(strategy);
    for (int run = 0; run < scenario.runs && !result.infeasible; ++run) {
      const Outcome& outcome = result.runs.emplace_back(run_job(strategy, run));
      result.record.runs[run] = record_of(strategy, outcome);
      if (run == 0) result.record.story = story_of(strategy, outcome);
    }
  }
  return study;
}

}  // namespace elsim::test
