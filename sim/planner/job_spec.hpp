#pragma once

#include <optional>

#include "sim/faults/fault_spec.hpp"
#include "sim/layout/layout.hpp"

namespace elsim::planner {

/// The job, the cluster and the faults of a scenario, which all of its policies share.
struct JobSpec : faults::FaultSpec {
  Workload workload;
  std::optional<Layout> layout;  // if none is stated, each policy starts in its fastest layout
  ParallelOptions options;
  bool any_zero = false;  // the search for a layout may choose the ZeRO stage too

  bool draws_rungs = false;  // some policy's restart ladder has a rung that works only by chance

  /// Whether the seed decides anything, so that runs may differ.
  bool is_random() const {
    return !faults.empty() || draws_rungs || (trace && !trace->fits(workload.cluster.all_nodes()));
  }
};

}  // namespace elsim::planner
