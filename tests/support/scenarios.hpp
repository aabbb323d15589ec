#pragma once

#include <string>
#include <vector>

#include "analysis/inspect/step_report.hpp"
#include "support/catch.hpp"
#include "support/study.hpp"

namespace elsim::test {

/// Overrides of a scenario, in the form that `--set` takes.
using Sets = std::vector<std::string>;

Sets operator+(Sets some, const Sets& more);

scenario::Scenario scenario_from(const std::string& yaml, const Sets& sets = {});

/// Returns a scenario in which every result has a closed form, with `sets` applied.
///
/// It has four one-GPU nodes with one stage each. A layer takes 1 s forward and 2 s backward, and has 10^9
/// parameters of 2 + 2 + 4 + 8 bytes. There are two micro-batches, so a step takes 15 s. Nodes are linked at
/// 50 GB/s with no latency. There are no activations to send, no overlap and no recovery times, and neither
/// memory nor the hosts are a limit. The only policy, `p`, has no redundancy, never writes a checkpoint, and
/// waits for repairs.
scenario::Scenario plain(const Sets& sets = {});
extern const char* const plain_yaml;

/// The results of `elsim step`, copied so that they outlive the step cache.
struct Step : inspect::StepReport {
  Layout layout;
  std::vector<Memory> memory;
  std::optional<std::string> shortage;
  std::vector<std::string> remedies;
  std::vector<SendEvery> send_every;
};

/// Simulates one step under the scenario's first policy.
Step step_of(const scenario::Scenario& scenario, Fidelity fidelity = Fidelity::jump);
/// Returns the first run of the scenario's first policy.
job::Outcome run_of(const scenario::Scenario& scenario, Fidelity fidelity = Fidelity::jump);

inline double seconds(Time time) { return to_seconds(time).value; }
inline std::int64_t recoveries(const job::Outcome& run, state::Source source) {
  return run.recoveries[static_cast<std::size_t>(source)];
}
inline const TrafficProfile& traffic(const inspect::StepReport& step, Traffic kind) {
  return step.profile.traffic[static_cast<std::size_t>(kind)];
}

/// Matches a value that is equal apart from rounding errors.
inline Approx exactly(double value) { return Approx(value).epsilon(1e-9).margin(1e-6); }

}  // namespace elsim::test
