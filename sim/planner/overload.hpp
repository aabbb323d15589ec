#pragma once

#include <optional>
#include <string>

#include "sim/planner/step_cache.hpp"

namespace elsim::planner {

/// Reports that a policy sends its copies more often than the links can carry them, so that training has to
/// wait.
struct Overload {
  Seconds step;
  std::string send_every;  // A better send interval, written as in a scenario file.
  Seconds better_step;
};

/// Simulates longer send intervals. Returns nothing unless one of them makes the step at least 2% shorter.
std::optional<Overload> find_overload(StepCache& step_cache, const Placement& placement,
                                      const ReplicationPlan& replication);

/// Returns the fewest micro-batches between gradient sends at which the step is within 0.5% of that with one
/// send. It returns nothing for other payloads.
std::optional<int> shortest_free_interval(StepCache& step_cache, const Placement& placement,
                                          const ReplicationPlan& replication);

/// Formats the warning, for example "its sends overload the links: a step takes 12 s, and 8 s with
/// send_every: 16 microbatches".
std::string to_text(const Overload& overload);

}  // namespace elsim::planner
