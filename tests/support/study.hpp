#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/study/comparison.hpp"

namespace elsim::test {

/// One policy's runs in a Study.
struct PolicyResult {
  std::string name;
  std::optional<std::string> infeasible;
  std::vector<job::Outcome> runs;
  study::CaseRecord record;  // the runs as a worker process would report them

  study::PolicyRuns series() const;
  double goodput() const { return series().goodput(); }
  Seconds time_in(Phase phase) const { return {series().mean(phase).value}; }
};

/// The runs of every policy of a scenario on the same failure histories, made in this process with all
/// details kept.
struct Study {
  std::vector<PolicyResult> policies;

  /// Returns all records as the text of a journal.
  std::string text() const;
};

Study run_study(const scenario::Scenario& scenario, Fidelity fidelity);

}  // namespace elsim::test
