#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/study/comparison.hpp"

namespace elsim::test {

struct PolicyResult {
  std::string name;
  std::optional<std::string> infeasible;
  std::vector<job::Outcome> runs;
  study::CaseRecord record;  // what a worker would send of them

  study::PolicyRuns series() const;
  double goodput() const { return series().goodput(); }
  Seconds time_in(job::Phase phase) const { return {series().mean(phase).value}; }
};

/// Every policy of a scenario against the same histories, in this process and with every detail kept.
struct Study {
  std::vector<PolicyResult> policies;

  /// All that results are made from, as the journal would have it.
  std::string text() const;
};

Study run_study(const scenario::Scenario& scenario, Fidelity fidelity);

}  // namespace elsim::test
