#pragma once

#include <string>
#include <vector>

#include "analysis/inspect/step_report.hpp"
#include "support/catch.hpp"
#include "support/study.hpp"

namespace elsim::test {

/// Changes to a scenario, as `--set` takes them.
using Sets = std::vector<std::string>;

Sets operator+(Sets some, const Sets& more);

scenario::Scenario scenario_from(const std::string& yaml, const Sets& sets = {});

/// A scenario in which everything has a closed form: four one-GPU nodes with a stage each; layers of 1 s
/// forward, 2 s backward and 10^9 parameters of 2 + 2 + 4 + 8 bytes; two micro-batches, so a step of 15 s;
/// 50 GB/s between nodes with no latency; no activations to send, no overlap, no recovery times, and no limit
/// from memory or the hosts. Its one policy, `p`, has no redundancy, never writes a checkpoint and waits.
scenario::Scenario plain(const Sets& sets = {});
extern const char* const plain_yaml;

/// What `elsim step` tells, by value.
struct Step : inspect::StepReport {
  Layout layout;
  std::vector<Memory> memory;
  std::optional<std::string> shortage;
  std::vector<std::string> remedies;
  std::vector<SendEvery> send_every;
};

/// One step under the scenario's first policy.
Step step_of(const scenario::Scenario& scenario, Fidelity fidelity = Fidelity::jump);
/// The first run of its first policy.
job::Outcome run_of(const scenario::Scenario& scenario, Fidelity fidelity = Fidelity::jump);

inline double seconds(Time time) { return to_seconds(time).value; }
inline std::int64_t recoveries(const job::Outcome& run, state::Source source) {
  return run.recoveries[static_cast<std::size_t>(source)];
}
inline const TrafficProfile& traffic(const inspect::StepReport& step, Traffic kind) {
  return step.profile.traffic[static_cast<std::size_t>(kind)];
}

/// Equal but for rounding.
inline Approx exactly(double value) { return Approx(value).epsilon(1e-9).margin(1e-6); }

}  // namespace elsim::test
