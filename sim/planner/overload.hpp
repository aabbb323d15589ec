#pragma once

#include <optional>
#include <string>

#include "sim/planner/step_cache.hpp"

namespace elsim::planner {

/// Redundant sends that come faster than the links can carry them, so that training waits.
struct Overload {
  Seconds step;
  std::string send_every;  // a better interval, as a scenario states it
  Seconds better_step;
};

/// Simulates longer intervals. Returns nothing unless one makes the step at least 2% shorter.
std::optional<Overload> find_overload(StepCache& step_cache, const Placement& placement,
                                      const ReplicationPlan& replication);

/// "its sends overload the links: a step takes 12 s, and 8 s with send_every: 16 microbatches"
std::string to_text(const Overload& overload);

}  // namespace elsim::planner
