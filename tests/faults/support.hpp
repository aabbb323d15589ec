#pragma once

#include <utility>
#include <vector>

#include "sim/faults/fault_injector.hpp"
#include "support/scenarios.hpp"

namespace elsim::test {

using Nodes = std::vector<int>;
/// Pairs of a time in seconds and a node.
using Moments = std::vector<std::pair<double, int>>;

/// The changes that a FaultInjector produced up to the end of a run.
struct Played {
  std::vector<std::pair<double, faults::ClusterChanges>> instants;  // each change with its time in seconds
  double node_seconds_up = 0;

  /// Returns the time and the node of each entry in one list of ClusterChanges, such as `failed`.
  Moments all(Nodes faults::ClusterChanges::* list) const {
    Moments found;
    for (const auto& [at, changes] : instants) {
      for (const int node : changes.*list) found.emplace_back(at, node);
    }
    return found;
  }
  double count(Nodes faults::ClusterChanges::* list) const { return static_cast<double>(all(list).size()); }
};

inline Played play(const planner::JobSpec& spec, int run = 0) {
  faults::FaultInjector injector(spec, spec.workload.cluster, run);
  const Time end = spec.until.time.value_or(longest_run);
  Played played;
  for (Time now{}; now < end;) {
    const Time next = std::min(injector.next_time(), end);
    played.node_seconds_up += seconds(next - now) * injector.nodes_up();
    now = next;
    if (now == end) break;
    if (faults::ClusterChanges changes = injector.pop(); !changes.empty())
      played.instants.emplace_back(seconds(now), std::move(changes));
  }
  return played;
}

inline std::optional<faults::FailureRates> rates_of(const planner::JobSpec& spec) {
  return faults::failure_rates(spec, spec.workload.cluster, Seconds{30});
}

}  // namespace elsim::test
