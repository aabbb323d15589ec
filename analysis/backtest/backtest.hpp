// The computation behind `elsim backtest`: what a real job lost, and its interruptions as a scenario's
// events.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/output/json.hpp"
#include "analysis/study/comparison.hpp"
#include "sim/scenario/trace/job_history.hpp"

namespace elsim::backtest {

/// How the replay treats the end of an attempt.
enum class Ending : std::uint8_t {
  node_failure,  // One node fails, and is back when the real job had nodes again.
  crash,         // The processes die, and the nodes stay.
  eviction,      // All nodes are taken away after a notice.
  planned        // The job saves its state, and stands still.
};
Ending ending_of(const std::string& state);

/// The interruptions with one of Slurm's states.
struct Cause {
  std::string state;
  int count = 0;
  Seconds queued;
  Seconds idle;  // until the job was submitted again
};

/// Where a real job's time went. Its span runs from the first submission to the last end.
struct Account {
  scenario::JobHistory history;
  Seconds span;
  Seconds running;
  Seconds queued;
  std::vector<Cause> causes;

  /// Returns the time from the first start to the last end, which the replay covers.
  Seconds replayed() const {
    return to_seconds(history.attempts.back().end - history.attempts.front().start);
  }
  /// Returns the sum of the causes that end in one of these ways.
  Cause total(std::initializer_list<Ending> endings) const;
};

Account account_of(scenario::JobHistory history);

/// Returns the changes that make the scenario meet the job's interruptions, and no others.
std::vector<scenario::Override> replay_of(const Account& account, const scenario::Scenario& scenario);

/// Returns `failures` and `recovery` sections that reproduce the job's rates and stops, for that many nodes.
/// They can replace the scenario's, since they keep its software stack.
output::Json fitted_sections(const Account& account, int nodes, const scenario::Scenario& scenario);

struct Backtest {
  Account account;
  const scenario::Scenario* scenario = nullptr;
  const study::Comparison* comparison = nullptr;
  std::optional<double> real_steps;
};

std::string backtest_tables(const Backtest& backtest);
std::string backtest_json(const Backtest& backtest, const study::ScenarioInfo& about);

}  // namespace elsim::backtest
